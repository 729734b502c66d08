import { randomInt } from 'node:crypto';
import { isIP } from 'node:net';
import { systemClock } from './clock.js';
import { FakeMasterError } from './errors.js';
import { RealRuntime } from './execute/real-runtime.js';
import { agentHandler } from './http/agent-api.js';
import { listen, type Listener } from './http/listener.js';
import type { Master } from './http/mesos-api.js';
import { handlerFor, type Controls } from './http/routes.js';
import { AgentPlanner, type AgentPlan } from './model/agent-plan.js';
import { Cluster } from './model/cluster.js';
import { faultsOf, type Faults } from './model/faults.js';
import type { Ledger, LedgerReport } from './model/ledger.js';
import { admitAgent, agentsOf, shutDownAgent, tasksOf, type AgentSummary, type TaskSummary } from './model/roster.js';
import type { AgentSpec, FakeMasterOptions } from './options.js';

const LOOPBACK = '127.0.0.1';
const MAX_MASTERS = 9;

export interface ServerLedgerReport extends LedgerReport {
  /** User and system time of the whole process that the master runs in, since the master started. */
  readonly cpuMs: number;
}

export interface FakeMaster {
  /** Of the master that leads at the start. */
  readonly url: string;
  readonly urls: readonly string[];
  readonly faults: Faults;
  readonly ledger: Ledger<ServerLedgerReport>;
  addAgent(spec?: AgentSpec): Promise<AgentSummary>;
  /** Shuts an agent down, by id or hostname. Its tasks are lost. */
  removeAgent(agent: string): void;
  agents(): AgentSummary[];
  /** Every task that is live, or whose end is not yet acknowledged. */
  tasks(): TaskSummary[];
  /** Ends every connection and process, and removes the sandboxes. */
  close(): Promise<void>;
}

export async function startFakeMaster(options: FakeMasterOptions = {}): Promise<FakeMaster> {
  const { host = LOOPBACK, port = 0, execute = false, masters = 1, credentials } = options;
  checkOptions(options, host, masters);
  const planner = new AgentPlanner(options, execute);
  const plans = planner.initial();
  const runtime = execute ? new RealRuntime() : undefined;
  const listeners: Listener[] = [];
  let cluster: Cluster | undefined;
  let closing: Promise<void> | undefined;
  const close = (): Promise<void> => {
    cluster?.clock.close();
    return (closing ??= Promise.all([runtime?.close(), ...listeners.map((each) => each.close())]).then(
      () => undefined,
    ));
  };
  const open = async (...args: Parameters<typeof listen>): Promise<number> => {
    const listener = await listen(...args);
    if (closing) await listener.close();
    listeners.push(listener);
    return listener.port;
  };

  try {
    cluster = new Cluster({ ...options, seed: options.seed ?? randomInt(2 ** 32) }, systemClock, runtime);
    const first: Master = { cluster, index: 0, credentials };
    // Simulated agents of different hosts share a listener, so that no client is sent to a port that is not ours.
    const sharedPorts: Promise<number>[] = [];
    const admit = async (plan: AgentPlan): Promise<AgentSummary> => {
      let agentPort = 0;
      const files = runtime && {
        sandboxes: runtime.sandboxes,
        agentId: () => agentIdAt(first.cluster, plan.ip, agentPort),
      };
      const serve = (ip: string): Promise<number> => open(ip, 0, (head) => agentHandler(first, files, head));
      agentPort = await (files ? serve(plan.ip) : (sharedPorts[plan.namesakes] ??= serve(LOOPBACK)));
      return admitAgent(first.cluster, { ...plan, port: agentPort });
    };
    for (const plan of plans) await admit(plan);

    const controls = controlsOf(cluster, async (spec = {}) => admit(planner.another(spec)));
    const hostname = advertised(host);
    const ports: number[] = [];
    for (let index = 0; index < masters; index++) {
      const master = { ...first, index };
      ports.push(await open(host, port === 0 ? 0 : port + index, (head) => handlerFor(master, controls, head)));
      cluster.masters = ports.map((each) => ({ hostname, port: each }));
    }
    const urls = ports.map((each) => `http://${hostname}:${each}`);
    return { ...controls, url: urls[0] as string, urls, close };
  } catch (error) {
    await close();
    throw error;
  }
}

function checkOptions({ execute, credentials }: FakeMasterOptions, host: string, masters: number): void {
  if (!Number.isInteger(masters) || masters < 1 || masters > MAX_MASTERS) {
    throw new FakeMasterError('bad-option', `The number of masters must be a whole number from 1 to ${MAX_MASTERS}.`);
  }
  const isLoopback = host === 'localhost' || host === '::1' || (isIP(host) === 4 && host.startsWith('127.'));
  if (execute && !isLoopback && !credentials) {
    const message = `A master that runs commands would run them for anyone who can reach ${host}. Listen on ${LOOPBACK}.`;
    throw new FakeMasterError('bad-option', message);
  }
}

function agentIdAt(cluster: Cluster, ip: string, port: number): string {
  const agents = [...cluster.agents.values()];
  return agents.find((agent) => agent.ip === ip && agent.port === port && !agent.isReplaced)?.id ?? '';
}

function advertised(host: string): string {
  if (host === '0.0.0.0' || host === '::') return LOOPBACK;
  return isIP(host) === 6 ? `[${host}]` : host;
}

function controlsOf(cluster: Cluster, addAgent: Controls['addAgent']): Controls {
  const { books } = cluster;
  const cpuAtStart = process.cpuUsage();
  return {
    faults: faultsOf(cluster),
    ledger: {
      read() {
        const { user, system } = process.cpuUsage(cpuAtStart);
        return { ...books.read(), cpuMs: (user + system) / 1000 };
      },
      launchesOf: (job, instance) => books.launchesOf(job, instance),
      launchesByInstance: (job) => books.launchesByInstance(job),
      resetLatencies: () => books.resetLatencies(),
    },
    addAgent,
    removeAgent: (agent) => shutDownAgent(cluster, agent),
    agents: () => agentsOf(cluster),
    tasks: () => tasksOf(cluster),
  };
}
