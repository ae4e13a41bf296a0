if vim.g.loaded_ctx_ls then
  return
end
if vim.fn.has('nvim-0.11') == 0 then
  vim.notify('ctx-ls needs Neovim 0.11 or later.', vim.log.levels.WARN)
  return
end
require('ctx_ls').setup()
