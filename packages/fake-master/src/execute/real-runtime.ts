// Runs tasks as processes of this machine, as the user who started the master, with no isolation.
import type { SpawnOptions } from 'node:child_process';
import { appendFileSync, closeSync, openSync } from 'node:fs';
import { join } from 'node:path';
import type { v1 } from '@paceline/mesos/codec';
import { systemClock, type Cancel } from '../clock.js';
import type {
  Container,
  Exit,
  Launch,
  ParentContainer,
  Probe,
  ProbeResult,
  Process,
  Program,
  Runtime,
} from '../tasks/runtime.js';
import { isSecret } from '../tasks/secrets.js';
import { sent, type CommandInfo } from '../wire/messages.js';
import { probeHttp, probeTcp } from './network-probes.js';
import { ProcessGroups, type Signaller, type StartOptions } from './process-groups.js';
import { leavesSandbox, linkParentVolumes, writeSecretFiles } from './sandbox-volumes.js';
import { Sandboxes, type Sandbox } from './sandboxes.js';
import { hasUser } from './users.js';
import { linkVolumes } from './volume-folders.js';

/** A real executor takes a while to come up, and a task can be killed meanwhile. */
const START_DELAY_MS = 100;
/** It reports the end of the first process at once, and exits this much later. Only then is the container destroyed. */
const EXECUTOR_LINGER_MS = 1000;

export class RealRuntime implements Runtime {
  readonly isSimulated = false;
  readonly sandboxes = new Sandboxes();
  readonly #groups = new ProcessGroups(this.sandboxes.root);
  readonly #probes = new Set<AbortController>();

  hasUser(name: string): boolean {
    return hasUser(name);
  }

  startParent({ agent, frameworkId, executorId }: Container): ParentContainer {
    const parent = this.sandboxes.createParent(agent.id, frameworkId, executorId);
    return { prepare: (launch) => this.prepare(launch, parent), end: () => this.sandboxes.end(parent) };
  }

  prepare(launch: Launch, parent?: Sandbox): Program {
    return {
      startDelayMs: START_DELAY_MS,
      launchError: launchProblem(launch),
      start: (onExit) => this.#start(launch, parent, onExit),
    };
  }

  /** Kills every process and removes the sandboxes. */
  async close(): Promise<void> {
    for (const probe of this.#probes) probe.abort();
    await this.#groups.close();
  }

  #start(launch: Launch, parent: Sandbox | undefined, onExit: (exit: Exit) => void): Process {
    const { agent, frameworkId, executorId, role, info, command, secrets } = launch;
    const sandbox = parent
      ? this.sandboxes.createNested(parent, info.task_id.value)
      : this.sandboxes.create(agent.id, frameworkId, executorId);
    const cwd = sandbox.folder;
    writeSecretFiles(cwd, secrets.files);
    linkVolumes(launch.volumes, cwd);
    if (parent) linkParentVolumes(cwd, parent.folder, launch);
    const env = {
      PATH: process.env.PATH,
      HOME: cwd,
      MESOS_SANDBOX: cwd,
      MESOS_ALLOCATION_ROLE: role,
      ...(parent ? { MESOS_CONTAINER_IP: agent.ip } : executorVariables(launch, cwd)),
      ...Object.fromEntries(secrets.variables),
      ...valuesOf(command?.environment?.variables?.filter((variable) => !isSecret(variable))),
    };
    const outputs = ['stdout', 'stderr'].map((name) => openSync(join(cwd, name), 'a'));
    const options: StartOptions = {
      cwd,
      env,
      stdio: ['ignore', ...outputs],
      // An agent signals only the first process of a nested container, and destroys the container when that exits.
      ...(parent ? { termsLeaderOnly: true } : { lingerMs: EXECUTOR_LINGER_MS }),
      onStart: (pid) => (sandbox.pid = pid),
    };
    try {
      const signal = this.#run(command ?? {}, options, (exit, error) => {
        if (error) appendFileSync(join(cwd, 'stderr'), `Failed to execute command: ${error.message}\n`);
        if (!parent) this.sandboxes.end(sandbox);
        onExit(exit);
      });
      return { signal, probe: (probe, done) => this.#probe(probe, { cwd, env }, done) };
    } finally {
      for (const output of outputs) closeSync(output);
    }
  }

  #run(command: CommandInfo, options: StartOptions, onExit: (exit: Exit, error?: Error) => void): Signaller {
    const value = command.value ?? '';
    if (command.shell !== false)
      return this.#groups.start('/bin/sh', ['-c', value], { ...options, argv0: 'sh' }, onExit);
    const [argv0, ...args] = command.arguments ?? [];
    return this.#groups.start(value, args, { ...options, argv0 }, onExit);
  }

  #probe(probe: Probe, around: SpawnOptions, done: (result: ProbeResult) => void): Cancel {
    const stop = new AbortController();
    let isWanted = true;
    const cancelTimeout = systemClock.setTimer(probe.timeoutMs, () => stop.abort());
    this.#probes.add(stop);
    void this.#attempt(probe, around, stop.signal)
      .catch((): ProbeResult => ({ passed: false }))
      .then((result) => {
        cancelTimeout();
        this.#probes.delete(stop);
        if (isWanted) done(stop.signal.aborted ? { passed: false, isTimedOut: true } : result);
      });
    return () => {
      isWanted = false;
      stop.abort();
    };
  }

  async #attempt({ command, http, tcp }: Probe, around: SpawnOptions, stop: AbortSignal): Promise<ProbeResult> {
    if (http) return probeHttp(http, stop);
    if (tcp) return probeTcp(tcp.port, stop);
    // Nothing resolves a check's own secrets, so a SECRET variable blanks the one that it would inherit.
    const env = { ...around.env, ...valuesOf(command?.environment?.variables) };
    const options: SpawnOptions = { ...around, env, stdio: 'ignore' };
    const exit = await new Promise<Exit>((resolve) => {
      const signal = this.#run(command ?? {}, options, resolve);
      stop.addEventListener('abort', () => signal('SIGKILL'));
    });
    return 'code' in exit ? { passed: exit.code === 0, code: exit.code } : { passed: false, isSignalled: true };
  }
}

/** What an agent gives an executor, and the command executor passes on. A nested container has none of them. */
function executorVariables({ agent, frameworkId, executorId }: Container, folder: string): NodeJS.ProcessEnv {
  return {
    LIBPROCESS_IP: agent.ip,
    MESOS_AGENT_ENDPOINT: `${agent.ip}:${agent.port}`,
    MESOS_DIRECTORY: folder,
    MESOS_FRAMEWORK_ID: frameworkId,
    MESOS_EXECUTOR_ID: executorId,
    MESOS_SLAVE_ID: agent.id,
  };
}

function valuesOf(variables: v1.Environment.Variable.$Properties[] | null | undefined): Record<string, string> {
  return Object.fromEntries((variables ?? []).map(({ name, value }) => [name, value ?? '']));
}

/** A command that was written for an image, or needs fetched files, would do something else here. */
function launchProblem({ info, command, secrets }: Launch): string | undefined {
  const container = info.container ?? info.executor?.container;
  if (container?.docker ?? container?.mesos?.image) return 'the fake master does not run container images';
  if (command?.uris?.length) return 'the fake master does not fetch URIs';
  if ([...secrets.files.keys()].some(leavesSandbox)) {
    return 'the fake master puts secret files only in the sandbox';
  }
  return command && sent(command, 'value') !== undefined ? undefined : 'the command has no value';
}
