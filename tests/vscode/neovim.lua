-- Neovim beside VS Code: prints its hover and diagnostics as JSON, then stays open until stdin closes.
vim.cmd.edit('discount.py')
assert(vim.wait(90000, function()
  return #vim.diagnostic.get(0) > 0
end, 20))
vim.fn.search('percent =')
local hover
assert(vim.wait(90000, function()
  local replies = vim.lsp.buf_request_sync(0, 'textDocument/hover', vim.lsp.util.make_position_params(0, 'utf-16'), 90000)
  hover = vim.tbl_get(vim.tbl_values(replies or {}), 1, 'result', 'contents', 'value')
  return hover ~= nil and hover:find('Why:') ~= nil
end, 100))
local diagnostics = vim.tbl_map(function(each)
  return { each.lnum + 1, each.message }
end, vim.diagnostic.get(0))
io.stdout:write(vim.json.encode({ hover = hover, diagnostics = diagnostics }), '\n')
io.stdout:flush()
io.stdin:read('*a')
