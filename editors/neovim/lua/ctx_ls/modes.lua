-- One mode for all of Neovim, though each project has its own server.
local clients = require('ctx_ls.client')
local M = { ALL = { 'flow', 'balanced', 'quality' } }

local chosen

--- `client` answers, also that there is no such mode.
function M.choose(client, mode)
  clients.execute(client, 'ctx.setMode', mode)
  if vim.list_contains(M.ALL, mode:lower()) then
    chosen = mode
    vim.iter(vim.lsp.get_clients({ name = 'ctx_ls' })):each(M.tell)
  end
end

function M.tell(client)
  if chosen then
    clients.execute(client, 'ctx.setMode', chosen, true)
  end
end

return M
