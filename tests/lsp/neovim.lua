-- The main job as a person does it. Prints what was on screen, as JSON.
local seen = {}

local function await(what, condition)
  assert(vim.wait(30000, condition, 20), 'timed out waiting for ' .. what)
end

local function live()
  return vim.json.decode(table.concat(vim.fn.readfile('.context/live.json')), { luanil = { object = true } }).editors[1]
end

vim.cmd.edit('ship.py')
local code = vim.api.nvim_get_current_buf()
await('the server', function()
  return #vim.lsp.get_clients({ bufnr = code, name = 'ctx_ls' }) > 0
end)

vim.api.nvim_win_set_cursor(0, { 2, 4 })
vim.cmd.normal('K')
await('the hover', function()
  return vim.b[code].lsp_floating_preview ~= nil
end)
seen.hover = vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(vim.b[code].lsp_floating_preview), 0, -1, true)

vim.cmd.normal('Goprint("😀", f"done")')
await('a diagnostic', function()
  return #vim.diagnostic.get(code) > 0
end)
local diagnostic = vim.diagnostic.get(code)[1]
seen.marked = vim.api.nvim_buf_get_text(code, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {})
await('live.json', function()
  return live() and live().documents[1] and live().documents[1].dirty
end)
seen.editor = live().name

vim.go.undolevels = vim.go.undolevels -- ends the undo step, as waiting for a key would
vim.lsp.buf.code_action({ apply = true, context = { only = { 'quickfix' } } })
await('the fix', function()
  return #vim.diagnostic.get(code) == 0
end)
seen.fixed = vim.fn.getline('$')
vim.cmd('silent undo')
seen.undone = vim.fn.getline('$')

for _, name in ipairs({ 'README.md', 'ship.py' }) do
  vim.cmd('hide edit ' .. name)
  await('the focus on ' .. name, function()
    return live().active == name
  end)
end
io.stdout:write(vim.json.encode(seen))
