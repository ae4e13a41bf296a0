-- `:Ctx`.
local clients = require('ctx_ls.client')
local modes = require('ctx_ls.modes')
local M = {}

local TIERS = { 'immediate', 'relevant', 'background' }
local QUICKFIX_TYPES = { error = 'E', warning = 'W', info = 'I', style = 'N' }

--- Lines count from 0. Without `text`, it asks.
function M.record(client, uri, first, last, text)
  if text and text ~= '' then
    return clients.execute(client, 'ctx.recordWhy', uri, first, last, text)
  end
  vim.ui.input({ prompt = 'Why is this here? ' }, function(answer)
    if answer and answer:find('%S') then
      M.record(client, uri, first, last, answer)
    end
  end)
end

--- Without `question`, it asks for one.
function M.ask(client, uri, question)
  if question and question ~= '' then
    return clients.execute(client, 'ctx.ask', uri, question)
  end
  vim.ui.input({ prompt = 'Ask the history: ' }, function(answer)
    if answer and answer:find('%S') then
      M.ask(client, uri, answer)
    end
  end)
end

local function choose(items, title, describe, on_choice)
  if #items == 0 then
    return vim.notify(('ctx-ls: No %s found.'):format(title))
  end
  vim.ui.select(items, { prompt = title:gsub('^.', string.upper), format_item = describe }, function(item)
    if item then
      on_choice(item)
    end
  end)
end

--- Each takes the client, and a call with `uri`, `first`, `last` and the `text` after its name.
local subcommands = {}

function subcommands.why(client, call)
  clients.execute(client, 'ctx.why', call.uri, call.first, call.last)
end

function subcommands.log(client, call)
  M.record(client, call.uri, call.first, call.last, call.text)
end

function subcommands.ask(client, call)
  M.ask(client, call.uri, call.text)
end

function subcommands.init(client, call)
  clients.execute(client, 'ctx.init', call.uri)
end

function subcommands.draft(client, call)
  clients.execute(client, 'ctx.draftDecision', call.uri, call.first)
end

function subcommands.search(client, call)
  clients.ask(client, 'ctx/search', { uri = call.uri, query = call.text, limit = 20 }, function(answer)
    choose(answer.intents, 'prompts', function(intent)
      return ('%s  %s'):format(intent.timestamp:sub(1, 10), clients.headline(intent, math.max(20, vim.o.columns - 20)))
    end, function(intent)
      clients.execute(client, 'ctx.openIntent', call.uri, intent.id)
    end)
  end)
end

function subcommands.decisions(client, call)
  clients.ask(client, 'ctx/decisions', { uri = call.uri }, function(answer)
    choose(answer.decisions, 'decisions', function(decision)
      local status = type(decision.status) == 'string' and (' (%s)'):format(decision.status) or ''
      return clients.one_line(('%s %s%s'):format(decision.id, decision.title, status), 120)
    end, function(decision)
      vim.lsp.util.show_document({ uri = decision.uri }, client.offset_encoding, { focus = true })
    end)
  end)
end

--- The quickfix list counts bytes, and a finding characters.
local function byte_column(file, finding)
  local buffer = vim.fn.bufadd(file)
  local is_read, lines = true, vim.api.nvim_buf_get_lines(buffer, 0, finding.line, false)
  if not vim.api.nvim_buf_is_loaded(buffer) then
    is_read, lines = pcall(vim.fn.readfile, file, '', finding.line)
  end
  return vim.str_byteindex(is_read and lines[finding.line] or '', 'utf-32', finding.column - 1, false) + 1
end

function subcommands.findings(client, call)
  local tiers = call.text == '' and { 'immediate', 'relevant' } or call.text == 'all' and TIERS or { call.text }
  if not vim.list_contains(TIERS, tiers[1]) then
    return clients.warn(('%s is not a tier; choose immediate, relevant, background or all.'):format(call.text))
  end
  clients.ask(client, 'ctx/findings', { uri = call.uri }, function(answer)
    local items = {}
    for _, finding in ipairs(answer.findings) do
      if vim.list_contains(tiers, finding.tier) then
        local file = vim.uri_to_fname(finding.uri)
        table.insert(items, {
          filename = file,
          lnum = finding.line,
          col = byte_column(file, finding),
          type = QUICKFIX_TYPES[finding.severity],
          text = ('[%s] %s (%s %s)'):format(finding.tier, clients.one_line(finding.message, 300), finding.agent, finding.code),
        })
      end
    end
    local rest = #answer.findings - #items
    local others = rest > 0 and (' (%d more with :Ctx findings all)'):format(rest) or ''
    vim.fn.setqflist({}, ' ', { title = 'ctx findings' .. others, items = items })
    vim.cmd('botright cwindow')
    if #items == 0 then
      vim.notify(('ctx-ls: No findings%s.'):format(others))
    end
  end)
end

function subcommands.mode(client, call)
  if call.text ~= '' then
    return modes.choose(client, call.text)
  end
  local status = require('ctx_ls.status').of(client)
  choose(modes.ALL, 'modes', function(mode)
    return status and status.mode == mode and mode .. ' (now)' or mode
  end, function(mode)
    modes.choose(client, mode)
  end)
end

function subcommands.line(client)
  local plugin = require('ctx_ls')
  plugin.options.line_text = not plugin.options.line_text
  plugin.refresh(client)
end

local function names()
  return vim.fn.sort(vim.tbl_keys(subcommands))
end

function M.run(call)
  local name, text = call.args:match('^%s*(%S*)%s*(.-)%s*$')
  local subcommand = subcommands[name == '' and 'why' or name]
  if not subcommand then
    return clients.warn(('There is no :Ctx %s; try %s.'):format(name, table.concat(names(), ', ')))
  end
  local client, uri = clients.attached_to(0), vim.uri_from_bufnr(0)
  -- From the quickfix list or a page, what is about the whole project still works.
  if not client and vim.list_contains({ 'ask', 'findings', 'search', 'decisions', 'mode' }, name) then
    client = clients.attached_to(math.max(0, vim.fn.winbufnr(vim.fn.winnr('#')))) or vim.lsp.get_clients({ name = 'ctx_ls' })[1]
    uri = client and clients.root_uri(client)
  end
  if not client then
    return clients.warn('The server is not running for this buffer; see :checkhealth ctx_ls.')
  end
  subcommand(client, { uri = uri, first = call.line1 - 1, last = call.line2 - 1, text = text })
end

function M.complete(typed, line)
  local name = line:match('Ctx%s+(%S+)%s')
  local values = { mode = modes.ALL, findings = vim.list_extend({ 'all' }, TIERS) }
  return vim.tbl_filter(function(word)
    return vim.startswith(word, typed)
  end, name and (values[name] or {}) or names())
end

return M
