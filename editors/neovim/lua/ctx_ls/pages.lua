-- A page opens beside the code, not in its place.
local clients = require('ctx_ls.client')
local M = {}

local TALLEST = 20

local function window_for(buffer)
  for _, window in ipairs(vim.api.nvim_tabpage_list_wins(0)) do
    if vim.b[vim.api.nvim_win_get_buf(window)].ctx_ls_page then
      vim.api.nvim_win_set_buf(window, buffer)
      vim.api.nvim_set_current_win(window)
      return window
    end
  end
  return vim.api.nvim_open_win(buffer, true, { split = 'below' })
end

local function show(client, uri)
  local lines = vim.fn.readfile(vim.uri_to_fname(uri))
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, true, lines)
  vim.b[buffer].ctx_ls_page = true
  vim.bo[buffer].bufhidden, vim.bo[buffer].modifiable, vim.bo[buffer].modeline = 'wipe', false, false
  local window = window_for(buffer)
  vim.api.nvim_buf_set_name(buffer, ('ctx://%d/why'):format(buffer))
  vim.api.nvim_win_set_height(window, math.min(#lines, TALLEST, math.floor(vim.o.lines / 2)))
  vim.bo[buffer].filetype = 'markdown'
  pcall(vim.treesitter.start, buffer)
  for name, value in pairs({ conceallevel = 2, concealcursor = 'n', number = false, wrap = true, linebreak = true }) do
    vim.wo[window][0][name] = value
  end
  vim.keymap.set('n', 'q', '<Cmd>close<CR>', { buffer = buffer, nowait = true, desc = 'Close the page' })
  for _, key in ipairs({ '<CR>', '<C-]>' }) do
    vim.keymap.set('n', key, function()
      clients.execute(client, 'ctx.follow', uri, vim.fn.line('.') - 1, vim.fn.charcol('.') - 1)
    end, { buffer = buffer, desc = 'Open the code, prompt or commit that this line names' })
  end
end

function M.show_document(failure, params, context)
  if not params.uri:find('/pages/why%-[%w-]+%.md$') then
    if vim.b.ctx_ls_page then
      vim.cmd.wincmd(vim.fn.winnr('#') > 0 and 'p' or 'w')
    end
    return vim.lsp.handlers['window/showDocument'](failure, params, context)
  end
  show(vim.lsp.get_client_by_id(context.client_id), params.uri)
  return { success = true }
end

return M
