-- `:checkhealth ctx_ls`.
local clients = require('ctx_ls.client')
local M = {}

local function check_program()
  local command = vim.tbl_get(vim.lsp.config.ctx_ls or {}, 'cmd')
  if type(command) ~= 'table' then
    return vim.health.info('The server is started by a function of yours.')
  end
  if vim.fn.executable(command[1]) == 0 then
    local advice = { 'In a clone of ctx-ls, run: uv tool install .', 'Or give its path: :help ctx_ls-settings' }
    return vim.health.error(command[1] .. ' is not on PATH.', advice)
  end
  local result = vim.system(vim.list_extend(vim.deepcopy(command), { '--version' }), { text = true }):wait(20000)
  if result.code == 0 then
    vim.health.ok(('%s, at %s'):format(vim.trim(result.stdout), vim.fn.exepath(command[1])))
  else
    vim.health.error(('%s does not run: %s'):format(command[1], vim.trim(result.stderr or '')))
  end
end

local function check_client(client)
  local response = client:request_sync('ctx/status', { uri = clients.root_uri(client) }, 20000)
  local status = response and response.result
  if not status then
    local cause = response and response.err and response.err.message or 'it did not answer'
    return vim.health.error(('%s: %s'):format(client.root_dir, cause), 'Install the release that this plugin came with.')
  end
  if status.initialised then
    vim.health.ok(('%s, in %s mode'):format(status.root, status.mode))
  else
    vim.health.warn(status.root .. ' has no store, so no prompts are shown.', 'Run there: ctx init --import-history')
  end
  if status.initialised and status.capturing == false then
    vim.health.warn('Your own prompts are not captured in this clone.', 'Run there: ctx init --import-history')
  end
  local others = {}
  for buffer in pairs(client.attached_buffers) do
    for _, other in ipairs(vim.lsp.get_clients({ bufnr = buffer })) do
      others[other.name] = other.name ~= client.name or nil
    end
  end
  if next(others) then
    local fate = require('ctx_ls').options.forward_diagnostics and 'are' or 'are not'
    local names = table.concat(vim.fn.sort(vim.tbl_keys(others)), ', ')
    vim.health.info(('Beside %s, whose diagnostics %s forwarded.'):format(names, fate))
  end
end

function M.check()
  vim.health.start('The server')
  check_program()
  vim.health.info('Its log: ' .. vim.lsp.log.get_filename())
  vim.health.start('Projects')
  local running = vim.lsp.get_clients({ name = 'ctx_ls' })
  if #running == 0 then
    vim.health.warn('It is not running.', 'Open a file in a git repository, or in a folder with a .context/ store.')
  end
  vim.iter(running):each(check_client)
end

return M
