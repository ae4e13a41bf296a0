-- The configuration that `vim.lsp.enable('ctx_ls')` finds. It needs Neovim 0.11 or later.

--- Tells the server which file and lines the person is at, which LSP has no message for.
local function report_focus(client, buffer)
  if buffer ~= vim.api.nvim_get_current_buf() or client:is_stopped() then
    return
  end
  local range = vim.lsp.util.make_range_params(0, client.offset_encoding).range
  client:notify('ctx/focus', { uri = vim.uri_from_bufnr(buffer), range = range })
end

return {
  cmd = { 'ctx-ls' },
  -- No `filetypes`: a prompt can lie behind a line of any file.
  root_dir = function(buffer, on_dir)
    local name = vim.api.nvim_buf_get_name(buffer)
    if vim.bo[buffer].buftype ~= '' or name == '' or name:find('^%a[%w+.-]+://') or name:find('/%.git/') then
      return
    end
    -- The nearest store or repository; outside both, the server stays off.
    for folder in vim.fs.parents(name) do
      if vim.uv.fs_stat(folder .. '/.context/project.yaml') or vim.uv.fs_stat(folder .. '/.git') then
        return on_dir(folder)
      end
    end
  end,
  on_attach = function(client, buffer)
    local group = vim.api.nvim_create_augroup(('ctx_ls_%d'):format(buffer), { clear = true })
    vim.api.nvim_create_autocmd({ 'BufEnter', 'CursorHold', 'FocusGained', 'FocusLost' }, {
      group = group,
      buffer = buffer,
      callback = function()
        report_focus(client, buffer)
      end,
    })
    report_focus(client, buffer)
  end,
}
