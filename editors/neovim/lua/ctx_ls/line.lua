-- The prompt behind the cursor's line, as virtual text.
local clients = require('ctx_ls.client')
local M = {}

local namespace = vim.api.nvim_create_namespace('ctx_ls_line')
local WIDEST, NARROWEST = 72, 16
--- By buffer: the `tick` that was asked about, and the answer `why` once it has come.
local known = {}

local function intent_at(why, line)
  for _, range in ipairs(why.ranges) do
    if range.start <= line and line <= range['end'] then
      return why.intents[range.intent]
    end
  end
end

local function draw(buffer, why)
  local line, text = vim.fn.line('.'), vim.api.nvim_get_current_line()
  local intent = text:find('%S') and intent_at(why, line)
  local window = vim.fn.getwininfo(vim.api.nvim_get_current_win())[1]
  local room = math.min(WIDEST, window.width - window.textoff - vim.fn.strdisplaywidth(text) - #'   why: ')
  -- A mistake on the line matters more than its history.
  local is_marked = #vim.diagnostic.get(buffer, { lnum = line - 1, severity = { min = vim.diagnostic.severity.WARN } }) > 0
  if intent and room >= NARROWEST and not is_marked then
    vim.api.nvim_buf_set_extmark(buffer, namespace, line - 1, 0, {
      virt_text = { { '  why: ' .. clients.headline(intent, room), 'CtxWhy' } },
      hl_mode = 'combine',
    })
  end
end

local function ask(client, buffer, state)
  client:request('ctx/why', { uri = vim.uri_from_bufnr(buffer) }, function(_, why)
    state.why = why
    M.update_soon(buffer)
  end, buffer)
end

local function update(buffer)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  local client = clients.attached_to(buffer)
  if not client then
    known[buffer] = nil
    return
  end
  local is_wanted = require('ctx_ls').options.line_text and vim.fn.mode() == 'n'
  if not is_wanted or buffer ~= vim.api.nvim_get_current_buf() then
    return
  end
  local tick = vim.b[buffer].changedtick
  if not known[buffer] or known[buffer].tick ~= tick then
    known[buffer] = { tick = tick, is_stale = true }
  end
  local state = known[buffer]
  if state.is_stale then
    state.is_stale = false
    ask(client, buffer, state)
  end
  if state.why then
    draw(buffer, state.why)
  end
end

M.update_soon = clients.coalesced(40, update)

--- The old answer stays on show until the new one comes.
function M.refresh(client)
  for buffer in pairs(client.attached_buffers) do
    if known[buffer] then
      known[buffer].is_stale = true
    end
    M.update_soon(buffer)
  end
end

return M
