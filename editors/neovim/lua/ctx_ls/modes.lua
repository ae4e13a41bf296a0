-- One mode for all of Neovim, though each project has its own server.
local clients = require('ctx_ls.client')
local M = { ALL = { 'flow', 'balanced', 'quality' } }

local chosen
-- By client id. Being told makes a server check all its buffers again, so each hears a choice once.
local told = {}

--- `client` answers, also that there is no such mode.
function M.choose(client, mode)
  clients.execute(client, 'ctx.setMode', mode)
  if vim.list_contains(M.ALL, mode:lower()) then
    chosen, told = mode, { [client.id] = true }
    vim.iter(vim.lsp.get_clients({ name = 'ctx_ls' })):each(M.tell)
  end
end

function M.tell(client)
  if chosen and not told[client.id] then
    told[client.id] = true
    clients.execute(client, 'ctx.setMode', chosen, true)
  end
end

return M
