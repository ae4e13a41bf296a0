-- Tells the server which file and lines the person is at, which LSP has no message for.
local clients = require('ctx_ls.client')
local M = {}

local function selection(client, buffer)
  local mode, cursor = vim.fn.mode(), vim.fn.getpos('.')
  if not mode:find('^[vV\22]') then
    local point = clients.position(client, buffer, cursor[2] - 1, cursor[3] - 1)
    return { start = point, ['end'] = point }
  end
  local first, last = vim.fn.getpos('v'), cursor
  if first[2] > last[2] or (first[2] == last[2] and first[3] > last[3]) then
    first, last = last, first
  end
  local text = vim.fn.getline(last[2])
  local stop = (mode == 'V' or last[3] > #text) and #text or last[3] + vim.str_utf_end(text, last[3])
  return {
    start = clients.position(client, buffer, first[2] - 1, mode == 'V' and 0 or first[3] - 1),
    ['end'] = clients.position(client, buffer, last[2] - 1, stop),
  }
end

function M.report(buffer)
  local client = clients.attached_to(buffer)
  if client and buffer == vim.api.nvim_get_current_buf() then
    client:notify('ctx/focus', { uri = vim.uri_from_bufnr(buffer), range = selection(client, buffer) })
  end
end

--- A terminal or a list beside a file leaves that file in front; a new, unnamed buffer does not.
function M.entered(buffer)
  if vim.bo[buffer].buftype == '' and vim.api.nvim_buf_get_name(buffer) == '' and vim.bo[buffer].buflisted then
    for _, client in ipairs(vim.lsp.get_clients({ name = 'ctx_ls' })) do
      client:notify('ctx/focus', { uri = vim.NIL })
    end
  end
end

M.report_soon = clients.coalesced(300, M.report)

return M
