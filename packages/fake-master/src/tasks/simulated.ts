import type { Cancel, Timer, Timers } from '../clock.js';
import type { CommandInfo, TaskInfo } from '../wire/messages.js';
import { CHECK_RESULTS, type CheckOutcome } from './checkers.js';
import type { Exit, Launch, ParentContainer, Probe, ProbeResult, Process, Program, Runtime } from './runtime.js';
import type { TaskSecrets } from './secrets.js';

export interface SimulatedTask {
  readonly taskId: string;
  readonly agentId: string;
  readonly hostname: string;
  /** Tasks share the parts that are equal, so do not change it. */
  readonly info: TaskInfo;
  readonly secrets: TaskSecrets;
}

export interface Behaviour {
  /** `Infinity` runs until it is killed. */
  readonly durationMs?: number | undefined;
  /** `launch-failed` is an agent's TASK_FAILED for a task that never ran. */
  readonly outcome?: 'finished' | 'failed' | 'launch-failed' | undefined;
  /** What its health check finds. */
  readonly healthy?: boolean | undefined;
  /** What its `check` finds. */
  readonly check?: CheckOutcome | undefined;
  /** Whether its custom executor runs its health check. Default false. */
  readonly executorRunsChecks?: boolean | undefined;
  /** How long it is staging. */
  readonly startDelayMs?: number | undefined;
  /** How long it takes to obey SIGTERM. */
  readonly stopDelayMs?: number | undefined;
  /** For a member of a task group: how late each of its updates is, so that those of other members overtake them. */
  readonly updateDelayMs?: number | undefined;
}

interface Script {
  readonly durationMs: number;
  readonly exitCode: number;
}

const NOTHING: Script = { durationMs: 0, exitCode: 0 };
const AS_SCRIPTED: Behaviour = {};
const SUCCESS: Exit = { code: 0 };
const UNIT_MS: Record<string, number> = { '': 1000, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Leaves out how a script handles signals: a trap at its start, or all that is around an inner shell. */
function mainTextOf(script: string): string {
  const text = script.startsWith("trap '") ? script.slice(script.indexOf("'", 6) + 1) : script;
  return /"\$0" -c '([^']*(?:'\\''[^']*)*)'/.exec(text)?.[1] ?? text;
}

/** Tasks mostly run the command of the task before. */
let lastRead = { source: '', script: NOTHING };

function readScript(command: CommandInfo | null | undefined): Script {
  const source = (command?.shell === false ? command.arguments?.join(' ') : command?.value) ?? '';
  if (source !== lastRead.source) lastRead = { source, script: parseScript(mainTextOf(source)) };
  return lastRead.script;
}

/** Understands `sleep N`, `exit N` and `false`, joined by `;`, `&&` or new lines. All else takes no time. */
function parseScript(text: string): Script {
  if (!/sleep|exit|false/.test(text)) return NOTHING;
  let durationMs = 0;
  for (const step of text.split(/;|&&|\n/)) {
    const words = step.trim().replace(/^(exec\s+)?(\S*\/)?(sh\s+-c\s+)?/, '');
    const [, amount, unit = ''] = /^sleep\s+(infinity|\d+(?:\.\d*)?|\.\d+)([smhd]?)$/.exec(words) ?? [];
    if (amount) durationMs += amount === 'infinity' ? Infinity : Number(amount) * (UNIT_MS[unit] ?? 0);
    const code = words === 'false' ? '1' : /^exit\s+(\d+)$/.exec(words)?.[1];
    if (code) return { durationMs, exitCode: Number(code) % 256 };
  }
  return { durationMs, exitCode: 0 };
}

export class SimulatedRuntime implements Runtime {
  readonly isSimulated = true;
  readonly #clock: Timers;
  readonly #behaviour: ((task: SimulatedTask) => Behaviour | undefined) | undefined;
  readonly #missingUsers: readonly string[];
  readonly #instant: Program;

  constructor(
    clock: Timers,
    behaviour: ((task: SimulatedTask) => Behaviour | undefined) | undefined,
    missingUsers: readonly string[] = ['no-such-user'],
  ) {
    this.#missingUsers = missingUsers;
    this.#clock = clock;
    this.#behaviour = behaviour;
    this.#instant = new SimulatedProgram(clock, NOTHING, AS_SCRIPTED);
  }

  hasUser(name: string): boolean {
    return !this.#missingUsers.includes(name);
  }

  startParent(): ParentContainer {
    return { prepare: (launch) => this.prepare(launch), end: () => undefined };
  }

  prepare({ agent, info, command, secrets }: Launch): Program {
    const script = readScript(command);
    const behaviour = this.#behaviour?.({
      taskId: info.task_id.value,
      agentId: agent.id,
      hostname: agent.hostname,
      info,
      secrets,
    });
    if (script === NOTHING && !behaviour) return this.#instant;
    return new SimulatedProgram(this.#clock, script, behaviour ?? AS_SCRIPTED);
  }
}

class SimulatedProgram implements Program {
  readonly startDelayMs: number;
  readonly launchError: string | undefined;
  readonly executorRunsChecks: boolean | undefined;
  readonly updateDelayMs: number | undefined;
  readonly instantExit: Exit | undefined;
  readonly #clock: Timers;
  readonly #behaviour: Behaviour;
  readonly #durationMs: number;
  readonly #exit: Exit;

  constructor(clock: Timers, script: Script, behaviour: Behaviour) {
    const { outcome, durationMs = script.durationMs, startDelayMs = 0 } = behaviour;
    const code = outcome === undefined ? script.exitCode : Number(outcome !== 'finished');
    this.#clock = clock;
    this.#behaviour = behaviour;
    this.#durationMs = durationMs;
    this.#exit = code === 0 ? SUCCESS : { code };
    this.startDelayMs = startDelayMs;
    this.launchError = outcome === 'launch-failed' ? 'simulated failure' : undefined;
    this.executorRunsChecks = behaviour.executorRunsChecks;
    this.updateDelayMs = behaviour.updateDelayMs;
    this.instantExit = durationMs <= 0 ? this.#exit : undefined;
  }

  start(onExit: (exit: Exit) => void): Process {
    return new SimulatedProcess(this.#clock, this.#behaviour, this.#durationMs, this.#exit, onExit);
  }
}

class SimulatedProcess implements Process {
  static readonly #onDue = (process: SimulatedProcess): void => process.#onExit(process.#exit);
  readonly #clock: Timers;
  readonly #behaviour: Behaviour;
  readonly #onExit: (exit: Exit) => void;
  #exit = SUCCESS;
  #exitAtMs = Infinity;
  #exitTimer: Timer | undefined;

  constructor(clock: Timers, behaviour: Behaviour, durationMs: number, exit: Exit, onExit: (exit: Exit) => void) {
    this.#clock = clock;
    this.#behaviour = behaviour;
    this.#onExit = onExit;
    this.#exitAfter(durationMs, exit);
  }

  signal(signal: 'SIGTERM' | 'SIGKILL'): void {
    this.#exitAfter(signal === 'SIGTERM' ? (this.#behaviour.stopDelayMs ?? 0) : 0, { signal });
  }

  probe(probe: Probe, done: (result: ProbeResult) => void): Cancel {
    const result = this.#resultOf(probe);
    return this.#clock.setTimer(0, () => done(result));
  }

  #resultOf({ isHealthCheck, command, http }: Probe): ProbeResult {
    const { healthy, check } = this.#behaviour;
    const { exitCode } = readScript(command);
    if (isHealthCheck) return { passed: healthy ?? exitCode === 0 };
    if (check === undefined && command) return { passed: exitCode === 0, code: exitCode };
    return CHECK_RESULTS[check ?? 'pass'](Boolean(http));
  }

  /** The earliest cause ends it. */
  #exitAfter(delayMs: number, exit: Exit): void {
    const atMs = this.#clock.wallMs() + delayMs;
    if (atMs >= this.#exitAtMs) return;
    this.#exitAtMs = atMs;
    this.#exit = exit;
    this.#clock.stop(this.#exitTimer);
    this.#exitTimer = this.#clock.start(delayMs, SimulatedProcess.#onDue, this);
  }
}
