-- The configuration that `vim.lsp.enable('ctx_ls')` finds. It needs Neovim 0.11 or later.
return {
  cmd = { 'ctx-ls' },
  init_options = { notifyChanges = true },
  -- No `filetypes`: a prompt can lie behind a line of any file.
  root_dir = function(buffer, on_dir)
    local root = require('ctx_ls.client').root_of(buffer)
    if root then
      on_dir(root)
    end
  end,
  handlers = {
    ['ctx/changed'] = function(_, _, context)
      require('ctx_ls').refresh(vim.lsp.get_client_by_id(context.client_id))
    end,
    ['window/showDocument'] = function(...)
      return require('ctx_ls.pages').show_document(...)
    end,
  },
  commands = {
    ['ctx.setMode'] = function(command, context)
      require('ctx_ls.modes').choose(vim.lsp.get_client_by_id(context.client_id), command.arguments[1])
    end,
    ['ctx.ask'] = function(command, context)
      require('ctx_ls.command').ask(vim.lsp.get_client_by_id(context.client_id), unpack(command.arguments))
    end,
    ['ctx.recordWhy'] = function(command, context)
      require('ctx_ls.command').record(vim.lsp.get_client_by_id(context.client_id), unpack(command.arguments))
    end,
  },
}
