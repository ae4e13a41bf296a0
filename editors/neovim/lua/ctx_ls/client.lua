-- Finding the server, and talking to it.
local M = {}

--- The nearest store or repository; outside both, the server stays off.
function M.root_of(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  if vim.bo[buffer].buftype ~= '' or name == '' or name:find('^%a[%w+.-]+://') or name:find('/%.git/') then
    return nil
  end
  for folder in vim.fs.parents(name) do
    if vim.uv.fs_stat(folder .. '/.context/project.yaml') or vim.uv.fs_stat(folder .. '/.git') then
      return folder
    end
  end
end

function M.attached_to(buffer)
  return vim.lsp.get_clients({ bufnr = buffer, name = 'ctx_ls' })[1]
end

--- The buffer's own; or, for a file that is not loaded, the one of its project.
function M.of_file(buffer)
  local client = M.attached_to(buffer)
  if client or vim.api.nvim_buf_is_loaded(buffer) then
    return client
  end
  local root = M.root_of(buffer)
  return vim.iter(vim.lsp.get_clients({ name = 'ctx_ls' })):find(function(each)
    return each.root_dir == root
  end)
end

function M.root_uri(client)
  return client.root_dir and vim.uri_from_fname(client.root_dir)
end

function M.warn(message)
  vim.notify('ctx-ls: ' .. message, vim.log.levels.WARN)
end

--- For what the person asked for: a failure is shown.
function M.ask(client, method, params, on_answer)
  client:request(method, params, function(failure, answer)
    if failure then
      M.warn(failure.message)
    elseif on_answer then
      on_answer(answer)
    end
  end)
end

function M.execute(client, command, ...)
  M.ask(client, 'workspace/executeCommand', { command = command, arguments = { ... } })
end

--- From a line and a byte in it, both from 0.
function M.position(client, buffer, line, byte)
  local text = vim.api.nvim_buf_get_lines(buffer, line, line + 1, false)[1] or ''
  return { line = line, character = vim.str_utfindex(text, client.offset_encoding, math.min(byte, #text), false) }
end

--- People's text on one line of at most `width` cells.
function M.one_line(text, width)
  local line = vim.trim((text:sub(1, width * 8):gsub('[%s%c]+', ' ')))
  if vim.api.nvim_strwidth(line) <= width then
    return line
  end
  line = vim.fn.strcharpart(line, 0, width)
  while vim.api.nvim_strwidth(line) >= width do
    line = vim.fn.strcharpart(line, 0, vim.fn.strchars(line) - 1)
  end
  return line .. '…'
end

function M.headline(intent, width)
  return M.one_line(intent.request ~= '' and intent.request or '(the prompt was not stored)', width)
end

--- A function that calls `action(buffer)` once for each burst of calls.
function M.coalesced(milliseconds, action)
  local due = {}
  return function(buffer)
    if not due[buffer] then
      due[buffer] = true
      vim.defer_fn(function()
        due[buffer] = nil
        if vim.api.nvim_buf_is_valid(buffer) then
          action(buffer)
        end
      end, milliseconds)
    end
  end
end

return M
