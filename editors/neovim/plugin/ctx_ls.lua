-- Set `vim.g.ctx_ls_enable = false` to call `vim.lsp.enable('ctx_ls')` yourself.
if vim.g.ctx_ls_enable == false then
  return
end
if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('ctx-ls needs Neovim 0.11 or later.', vim.log.levels.WARN)
  return
end
vim.lsp.enable('ctx_ls')
