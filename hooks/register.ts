// Does what a plain hook cannot: passes its cap unseen, and replaces the conversation with no summariser call.
// Every decision is the binary's (src/ops/swap.rs). This reports to it and carries out its answer.
import type { EngineInterface, Register, SessionMessage } from 'claude-code'
import { closeGap, noteDropped, planFile, refresh, registerCarried, restored, startAnew, toolLoads, wouldLose } from './carried'
import { registerSkills } from './skills'

const BINARY = 'handoff'
const MARK = 'handoff-swap'
// Alone at the end of its line: a pipe or a file gets the text as it is printed.
const BRIEFS = /\bhandoff(?:\.exe)?['"]? (?:resume|recover)\b(?!.*--json)[^|>\n]*(?:>&1)?\s*$/
// If more than this must be kept, it may be what filled the context, and only a summary can shrink it.
const KEPT_CHARS = 100_000
// A context that is full again within so few responses needs more room than we leave, and the host soon gives up on it.
const FEW_RESPONSES = 4

interface Answer {
  toast?: string
  save?: boolean
  replace?: boolean
  prompt?: string | null
  /** A briefing. */
  text?: string | null
  /** What the user sees in place of `text`. */
  line?: string
  /** How the shorter briefing starts that `text` is to replace. */
  replaces?: string
  instant?: boolean
  /** The turns that the user has dropped. */
  dropped?: string
}

/** Any fault is the empty answer, on which the host goes on as it would without us. */
async function ask($: EngineInterface, step: string[], session?: string): Promise<Answer> {
  try {
    const argv = [BINARY, 'swap', ...step, '--session', session ?? (await $.session.id())]
    const { exitCode, stdout } = await $.process.run(argv, { timeoutMs: 30_000 })
    return exitCode === 0 ? { ...(JSON.parse(stdout) as Answer) } : {}
  } catch {
    return {}
  }
}

async function report($: EngineInterface, aborted: boolean): Promise<Answer> {
  const { context, rateLimits } = await $.session.usage({ breakdown: 'summary' })
  const quota = rateLimits.toSorted((a, b) => b.percentUsed - a.percentUsed)[0]
  const sizes = Object.entries({ tokens: context.tokens, threshold: context.breakdown?.autoCompactThreshold })
  const flags = sizes.flatMap(([name, size]) => (size ? [`--${name}=${String(Math.round(size))}`] : []))
  if (quota) flags.push(`--quota=${String(Math.floor(quota.percentUsed))}`)
  if (quota?.resetsAt) flags.push(`--quota-resets=${quota.resetsAt}`)
  return ask($, ['turn', ...flags, ...(aborted ? ['--aborted'] : [])])
}

async function act($: EngineInterface, answer: Answer): Promise<void> {
  if (answer.toast) $.ui.toast(answer.toast)
  if (answer.save) await $.command.run({ command: 'compact-handoff', args: 'auto' })
  if (!answer.replace) return
  // The command, because $.session.compact() is refused in a headless session.
  await $.command.run({ command: 'compact', args: MARK })
  const { prompt } = await ask($, ['prompt'])
  if (prompt) await $.prompt.submit({ text: prompt })
}

/** What the model has yet to respond to: the last tool calls with their results, or a new prompt. */
function lastExchange(messages: readonly SessionMessage[]): readonly SessionMessage[] {
  let start = messages.findLastIndex(message => message.role === 'assistant')
  if (!messages[start]?.toolUses.length) return messages.slice(start + 1)
  // One response can be several messages, and no result may be kept without its call.
  while (start > 0 && (messages[start - 1]?.role === 'assistant' || hasOrphan(messages.slice(start)))) start -= 1
  // The briefing has the agent's remark, which the host would show a second time.
  return messages.slice(start).filter(message => message.role === 'user' || message.toolUses.length || !message.text)
}

function hasOrphan(messages: readonly SessionMessage[]): boolean {
  const calls = new Set(messages.flatMap(message => message.toolUses.map(call => call.tool_use_id)))
  return messages.some(message => message.toolResults?.some(result => !calls.has(result.tool_use_id)))
}

function size(messages: readonly SessionMessage[]): number {
  const texts = messages.flatMap(message => [message.text, ...(message.toolResults ?? []).map(result => result.text)])
  return texts.join('').length
}

/** What to put back beside the briefing, or nothing if only the summariser can. */
async function instructions($: EngineInterface, occasion: 'swap' | 'manual' | 'auto'): Promise<string | undefined> {
  if (wouldLose(await $.session.messages({ as: 'api' }))) return undefined
  const read = async (file?: string) => (file && (await $.fs.exists(file)) ? $.fs.read(file) : '')
  await refresh(read)
  const text = restored(occasion, await read(planFile()))
  return text.length > KEPT_CHARS ? undefined : text
}

async function responses($: EngineInterface): Promise<number> {
  const messages = await $.session.messages({ as: 'api' })
  return messages.filter(({ role, content }) => role === 'assistant' && content.some(block => block.name !== 'ToolSearch')).length
}

export const register: Register = on => {
  registerSkills(on)
  registerCarried(on)

  // The host prints a compaction's messages, but not what SessionStart adds. So a briefing waits here for the
  // SessionStart that follows, once this host has shown that it reports one.
  let hearsStarts = false
  let waiting: string[] = []
  let hasCompacted = false

  function replacement(texts: string[], line: string | undefined): SessionMessage {
    if (!hearsStarts || !line) return { role: 'user', text: texts.join('\n\n'), toolUses: [] }
    waiting = texts.filter(text => text)
    return { role: 'user', text: line, toolUses: [] }
  }

  // So that a skill which is invoked after turns were dropped does not go with them. The host takes only one
  // handler with no matcher.
  on('skill.prompt', { skill: /./ }, async ($, e, next) => {
    noteDropped((await ask($, ['mode'])).dropped)
    return next(e)
  })

  on('classic.SessionStart', async ($, e, next) => {
    if (e.agent_id) return next(e)
    hearsStarts = true
    hasCompacted = e.source === 'compact'
    const held = hasCompacted ? waiting : []
    waiting = []
    if (!hasCompacted) startAnew(e.source !== 'startup' && e.source !== 'clear')
    await ask($, ['open'], e.session_id)
    const result = await next(e)
    const { text, replaces } = await ask($, ['take'], e.session_id)
    const given = result.additionalContext ?? []
    const whole = given.map(context => (text && replaces && context.startsWith(replaces) ? text : context))
    return text || held.length ? { ...result, additionalContext: [...whole, ...held] } : result
  })

  // The host cuts a command's output too, so the whole briefing takes its place in the row that the model reads.
  const longer = new Map<unknown, Answer>()

  on('tool.call', { tool: /^(?:Bash|PowerShell)$/ }, async ($, e, next) => {
    if (e.agentId || !('command' in e) || typeof e.command !== 'string' || !BRIEFS.test(e.command)) return next(e)
    await ask($, ['open'])
    const result = await next(e)
    longer.set(e.tool_use_id, await ask($, ['take']))
    return result
  })

  on('session.append', { door: 'tool-result' }, (_, e, next) => {
    if (!longer.size) return next(e)
    const content = e.message.content.map(block => {
      const { text, replaces } = longer.get(block.tool_use_id) ?? {}
      longer.delete(block.tool_use_id)
      if (!text || !replaces || typeof block.content !== 'string') return block
      const last = text.slice(text.lastIndexOf('\n'))
      const [start, end] = [block.content.indexOf(replaces), block.content.lastIndexOf(last)]
      if (start < 0 || end < start) return block
      return { ...block, content: block.content.slice(0, start) + text + block.content.slice(end + last.length) }
    })
    return next({ ...e, message: { ...e.message, content } })
  })

  on('turn.complete', async ($, e, next) => {
    const result = await next(e)
    if (e.agentId) return result
    const answer = await report($, e.reason !== 'answer').catch(() => ({}))
    // Not awaited: commands wait until this turn is over.
    act($, answer).catch(() => undefined)
    return result
  })

  on('session.compact', async ($, e, next) => {
    if (e.agentId) return next(e)
    waiting = []
    const summarise = async (input = e) => {
      const result = await next(input)
      if (result.messages && e.trigger !== 'precompute') closeGap()
      return result
    }
    if (e.instructions === MARK) {
      const { text, line, dropped } = await ask($, ['text'])
      if (!text) return { skip: 'handoff: there is no fresh save to swap in, so the conversation stays as it is' }
      noteDropped(dropped)
      const rest = await instructions($, 'swap').catch(() => undefined)
      if (rest !== undefined) return { messages: [replacement([text, rest], line), ...toolLoads(e.messages)] }
      waiting = [text]
      return summarise({ ...e, instructions: '' })
    }
    const { instant, dropped } = e.instructions?.trim() ? {} : await ask($, ['mode'])
    if (!instant) return summarise()
    noteDropped(dropped)
    if (e.trigger === 'precompute') return { skip: 'handoff: compaction is instant, so no summary is prepared' }
    const occasion = e.trigger === 'auto' ? 'auto' : 'manual'
    if (occasion === 'auto' && hasCompacted && (await responses($)) <= FEW_RESPONSES) return summarise()
    const needed = new Set([...toolLoads(e.messages), ...lastExchange(e.messages)])
    const kept = e.messages.filter(message => needed.has(message))
    const rest = await instructions($, occasion).catch(() => undefined)
    if (rest === undefined || size(kept) + rest.length > KEPT_CHARS) return summarise()
    const { text, line } = await ask($, ['instant'])
    return text ? { messages: [replacement([text, rest], line), ...kept] } : summarise()
  })
}
