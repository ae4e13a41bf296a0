-- Wires the editor's events to the parts of the plugin. See `:help ctx_ls`.
local M = {}

local defaults = { line_text = true, forward_diagnostics = true }
M.options = vim.deepcopy(defaults)

local function part(name)
  return require('ctx_ls.' .. name)
end

local function attached(client, buffer)
  local group = vim.api.nvim_create_augroup(('ctx_ls_%d'):format(buffer), { clear = true })
  local function on(events, action)
    vim.api.nvim_create_autocmd(events, {
      group = group,
      buffer = buffer,
      callback = function()
        action(buffer)
      end,
    })
  end
  on({ 'BufEnter', 'FocusGained', 'FocusLost' }, part('focus').report)
  on({ 'CursorMoved', 'CursorMovedI', 'ModeChanged' }, part('focus').report_soon)
  on({ 'BufEnter', 'BufLeave', 'CursorMoved', 'ModeChanged', 'TextChanged' }, part('line').update_soon)
  part('modes').tell(client)
  part('focus').report(buffer)
  part('forward').send_soon(buffer)
  M.refresh(client)
end

--- Asks again for all that is on show.
function M.refresh(client)
  if client then
    part('status').refresh(client)
    part('line').refresh(client)
  end
end

--- For a status line, such as "ctx balanced: 1 now, 3 deferred". Empty where the server is off.
function M.statusline()
  return part('status').text()
end

--- The plugin calls this itself; call it again to change an option.
function M.setup(options)
  for name, value in pairs(options or {}) do
    if type(value) ~= type(defaults[name]) then
      local message = 'ctx-ls: %s = %s is not an option; see :help ctx_ls-options.'
      vim.notify(message:format(name, vim.inspect(value)), vim.log.levels.WARN)
    else
      M.options[name] = value
    end
  end
  if vim.g.loaded_ctx_ls then
    return
  end
  vim.g.loaded_ctx_ls = true

  local group = vim.api.nvim_create_augroup('ctx_ls', { clear = true })
  vim.api.nvim_create_autocmd('LspAttach', {
    group = group,
    callback = function(event)
      local client = vim.lsp.get_client_by_id(event.data.client_id)
      if client and client.name == 'ctx_ls' then
        attached(client, event.buf)
      end
    end,
  })
  vim.api.nvim_create_autocmd('LspDetach', {
    group = group,
    callback = function(event)
      part('line').update_soon(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd('BufEnter', {
    group = group,
    callback = function(event)
      part('focus').entered(event.buf)
    end,
  })
  vim.api.nvim_create_autocmd('DiagnosticChanged', {
    group = group,
    callback = function(event)
      part('forward').changed(event.buf, event.data.diagnostics)
    end,
  })
  vim.api.nvim_create_user_command('Ctx', function(call)
    part('command').run(call)
  end, {
    desc = 'Ask ctx-ls',
    nargs = '*',
    range = true,
    complete = function(...)
      return part('command').complete(...)
    end,
  })
  vim.api.nvim_set_hl(0, 'CtxWhy', { link = 'LspInlayHint', default = true })
  if vim.g.ctx_ls_enable ~= false then
    vim.lsp.enable('ctx_ls')
  end
end

return M
