from ctx_ls.cli.main import main

main()
