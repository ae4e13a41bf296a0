-- Hands the server what the other language servers show, for agents, and so that it does not repeat them.
local clients = require('ctx_ls.client')
local M = {}

local has_sent = {}

local function is_foreign(diagnostic)
  local original = vim.tbl_get(diagnostic, 'user_data', 'lsp')
  return original ~= nil and not vim.startswith((original.source or '') .. ' ', 'ctx ')
end

local function converted(client, buffer, diagnostic)
  local original = diagnostic.user_data.lsp
  local server = vim.diagnostic.get_namespace(diagnostic.namespace).name:match('%.lsp%.(.-)%.%d+')
  return {
    -- Its own server may count columns in another encoding.
    range = not vim.api.nvim_buf_is_loaded(buffer) and original.range or {
      start = clients.position(client, buffer, diagnostic.lnum, diagnostic.col),
      ['end'] = clients.position(client, buffer, diagnostic.end_lnum, diagnostic.end_col),
    },
    message = diagnostic.message,
    severity = diagnostic.severity,
    source = original.source or server,
    code = original.code,
    codeDescription = original.codeDescription,
    tags = original.tags,
  }
end

local function send(buffer)
  local client = require('ctx_ls').options.forward_diagnostics and clients.of_file(buffer)
  if not client then
    return
  end
  local diagnostics = vim.tbl_map(function(each)
    return converted(client, buffer, each)
  end, vim.tbl_filter(is_foreign, vim.diagnostic.get(buffer)))
  if #diagnostics > 0 or has_sent[buffer] then
    has_sent[buffer] = #diagnostics > 0 or nil
    client:notify('ctx/diagnostics', { uri = vim.uri_from_bufnr(buffer), diagnostics = diagnostics })
  end
end

M.send_soon = clients.coalesced(30, send)

--- `diagnostics` are the new list of one server.
function M.changed(buffer, diagnostics)
  if #diagnostics == 0 or vim.iter(diagnostics):any(is_foreign) then
    M.send_soon(buffer)
  end
end

return M
