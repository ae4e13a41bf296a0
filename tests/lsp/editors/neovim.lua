-- The main job as a person does it. Prints what was on screen, as JSON.
local seen = {}

local function await(what, condition)
  local value
  local came = vim.wait(60000, function()
    value = condition()
    return value and true or false
  end, 20)
  assert(came, 'timed out waiting for ' .. what)
  return value
end

local function live()
  local is_there, lines = pcall(vim.fn.readfile, '.context/live.json')
  return is_there and vim.json.decode(table.concat(lines), { luanil = { object = true } }).editors[1] or {}
end

local function text_of(buffer)
  return table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, true), '\n')
end

--- A script has no main loop to send this.
local function moved()
  vim.api.nvim_exec_autocmds('CursorMoved', { buffer = 0 })
end

local function shown(source)
  return vim.tbl_filter(function(each)
    return each.source == source
  end, vim.diagnostic.get(0))
end

for name, command in pairs({ pyright = { 'pyright-langserver', '--stdio' }, ruff = { 'ruff', 'server' } }) do
  vim.lsp.config(name, { cmd = command, filetypes = { 'python' }, root_markers = { '.git' } })
  vim.lsp.enable(name)
end
vim.cmd.edit('ship.py')
local code = vim.api.nvim_get_current_buf()
await('the servers', function()
  return #vim.lsp.get_clients({ bufnr = code }) == 3
end)

vim.api.nvim_win_set_cursor(0, { 4, 14 })
moved()
seen.line = await('the text on the line', function()
  local namespace = vim.api.nvim_get_namespaces().ctx_ls_line
  return vim.api.nvim_buf_get_extmarks(code, namespace, 0, -1, { details = true })[1]
end)[4].virt_text[1][1]

vim.cmd.normal('K')
local float = await('the hover', function()
  return vim.b[code].lsp_floating_preview
end)
seen.hover = text_of(vim.api.nvim_win_get_buf(float))
vim.api.nvim_win_close(float, true)

vim.cmd('Ctx why')
await('the page', function()
  return vim.bo.filetype == 'markdown'
end)
seen.page = vim.fn.getline(1)
vim.cmd.normal('q')

vim.cmd('Ctx ask When do we ship for free?')
await('the answer', function()
  return vim.bo.filetype == 'markdown' and vim.fn.search('ship.py:1') > 0
end)
local answers = vim.api.nvim_get_current_win()
vim.cmd.normal('\r')
await("the answer's lines", function()
  return vim.api.nvim_get_current_buf() == code and vim.fn.line('.') == 1
end)
vim.api.nvim_win_close(answers, true)
vim.api.nvim_win_set_cursor(0, { 4, 14 })

vim.cmd.normal('j$')
vim.lsp.buf.definition()
await('the decision', function()
  return vim.api.nvim_get_current_buf() ~= code
end)
seen.tag = vim.fn.expand('%:t')
vim.cmd.buffer(code)

vim.cmd.normal('Goprint("😀", 1 + "")')
local diagnostic = await("each server's diagnostics, and no twin of ruff's", function()
  return #shown('Ruff') == 1 and #shown('ctx') == 1 and shown('ctx')[1].code == 'NO-PRINT' and shown('ctx')[1]
end)
seen.marked = vim.api.nvim_buf_get_text(code, diagnostic.lnum, diagnostic.col, diagnostic.end_lnum, diagnostic.end_col, {})
await("Pyright's error among those for agents", function()
  return live().name == 'Neovim' and table.concat(vim.fn.readfile('.context/findings/immediate.json')):find('reportOperatorIssue')
end)
await('the status line', function()
  return require('ctx_ls').statusline() == 'ctx balanced: 2 now'
end)
vim.cmd('Ctx findings')
await('the quickfix list', function()
  return vim.bo.buftype == 'quickfix'
end)
seen.quickfix = vim.tbl_map(function(item)
  return { item.lnum, item.col, item.text:match('%(pyright .*') or item.text }
end, vim.fn.getqflist())
vim.cmd.cclose()

vim.cmd.normal('G0f"vll')
moved()
seen.selection = await('the selection', function()
  local selection = live().selection
  return selection and selection.end_column > selection.column and selection
end)
vim.cmd.normal('\27')

vim.go.undolevels = vim.go.undolevels -- ends the undo step, as waiting for a key would
vim.lsp.buf.code_action({
  apply = true,
  context = { only = { 'quickfix' } },
  filter = function(action)
    return action.title:find('NO-PRINT', 1, true) ~= nil
  end,
})
await('the fix', function()
  return #shown('ctx') == 0
end)
seen.fixed = vim.fn.getline('$')
vim.cmd('silent undo')
seen.undone = vim.fn.getline('$')

vim.cmd('Ctx mode flow')
await('the mode', function()
  return vim.startswith(require('ctx_ls').statusline(), 'ctx flow')
end)

vim.cmd('hide enew')
await('no file in front', function()
  return live().name and not live().active
end)
vim.cmd('hide edit README.md')
await('the focus', function()
  return live().active == 'README.md'
end)
vim.ui.input = function(_, on_answer)
  on_answer('A name for the shop')
end
vim.cmd('Ctx log')
await('the reason on its line', function()
  moved()
  return #vim.api.nvim_buf_get_extmarks(0, vim.api.nvim_get_namespaces().ctx_ls_line, 0, -1, {}) > 0
end)

local first = require('ctx_ls.client').attached_to(0)
local second = vim.lsp.start(first.config, { reuse_client = function() return false end })
await('the mode in a later server', function()
  local status = require('ctx_ls.status').of(vim.lsp.get_client_by_id(second))
  return status and status.mode == 'flow'
end)

vim.cmd('checkhealth ctx_ls')
seen.health = await('the health report', function()
  return text_of(0):find('Projects') and text_of(0)
end)
vim.cmd('help :Ctx-findings')
seen.help, seen.errors = vim.fn.expand('%:t'), vim.v.errmsg
io.stdout:write(vim.json.encode(seen))
