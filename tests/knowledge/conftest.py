import pytest

MANIFEST = '[project]\nname = "shop"\ndescription = "Sells good socks"\ndependencies = {}\n'


@pytest.fixture
def shop(repo):
    repo.write("pyproject.toml", MANIFEST.format('["requests", "stripe"]'))
    repo.write("src/basket.py", 'class Basket:\n    """What a customer has picked and not yet paid for."""\n')
    repo.write("src/pay.py", "import stripe\nimport requests\n\nfrom basket import Basket\n")
    repo.write("src/page.py", "from basket import Basket\n")
    repo.commit("Start")
    repo.write("pyproject.toml", MANIFEST.format('["httpx", "stripe"]'))
    repo.write("src/pay.py", repo.read("src/pay.py").replace("requests", "httpx"))
    repo.commit("chore: replace requests with httpx (#12)\n\nWe need time-outs on every call, and async later.")
    repo.write("src/page.py", "from basket import Basket as Cart\n")
    repo.commit("Use stripe instead of guesswork in the page")
    return repo
