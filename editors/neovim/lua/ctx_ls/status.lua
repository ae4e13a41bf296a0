-- The mode and the counts, kept ready for a status line.
local clients = require('ctx_ls.client')
local M = {}

--- By client id.
local statuses, asking = {}, {}

function M.refresh(client)
  if asking[client.id] then
    asking[client.id] = 'again'
    return
  end
  asking[client.id] = true
  client:request('ctx/status', { uri = clients.root_uri(client) }, function(_, status)
    local was_overtaken = asking[client.id] == 'again'
    asking[client.id] = nil
    if not vim.deep_equal(status, statuses[client.id]) then
      statuses[client.id] = status
      vim.cmd.redrawstatus({ bang = true })
    end
    if was_overtaken then
      M.refresh(client)
    end
  end)
end

function M.of(client)
  return client and statuses[client.id]
end

function M.text()
  local status = M.of(clients.attached_to(vim.api.nvim_get_current_buf()))
  if not status then
    return ''
  end
  local parts = {}
  for _, part in ipairs({ { status.counts.immediate, 'now' }, { status.deferred, 'deferred' } }) do
    if part[1] > 0 then
      table.insert(parts, ('%d %s'):format(unpack(part)))
    end
  end
  return 'ctx ' .. status.mode .. (#parts > 0 and ': ' .. table.concat(parts, ', ') or '')
end

return M
