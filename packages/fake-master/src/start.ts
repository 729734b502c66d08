import { randomInt } from 'node:crypto';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { systemClock } from './clock.js';
import { controlsOf, type Controls } from './controls.js';
import { FakeMasterError } from './errors.js';
import { RealRuntime } from './execute/real-runtime.js';
import { VolumeFolders } from './execute/volume-folders.js';
import { agentHandler } from './http/agent-api.js';
import { listen, type Listener } from './http/listener.js';
import type { Master } from './http/mesos-api.js';
import { handlerFor } from './http/routes.js';
import { AgentPlanner, type AgentPlan } from './model/agent-plan.js';
import type { Agent } from './model/agent.js';
import { allocate } from './model/allocator.js';
import { Cluster } from './model/cluster.js';
import { admitAgent, type AgentSummary } from './model/roster.js';
import type { FakeMasterOptions } from './options.js';

const LOOPBACK = '127.0.0.1';
const MAX_MASTERS = 9;

export interface FakeMaster extends Controls {
  /** Of the master that leads at the start. */
  readonly url: string;
  readonly urls: readonly string[];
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
    cluster = new Cluster({ ...options, seed: options.seed ?? randomInt(2 ** 32) }, systemClock, runtime, allocate);
    cluster.volumeFolders = runtime && new VolumeFolders(options.volumesDir ?? join(runtime.sandboxes.root, 'volumes'));
    const first: Master = { cluster, index: 0, credentials };
    // Simulated agents of different hosts share a listener, so that no client is sent to a port that is not ours.
    const sharedPorts: Promise<number>[] = [];
    const admit = async (plan: AgentPlan): Promise<AgentSummary> => {
      let agentPort = 0;
      const address = {
        sandboxes: runtime?.sandboxes,
        agents: () => agentsAt(first.cluster, runtime && plan.ip, agentPort),
      };
      const serve = (ip: string): Promise<number> => open(ip, 0, (head) => agentHandler(first, address, head));
      agentPort = await (runtime ? serve(plan.ip) : (sharedPorts[plan.namesakes] ??= serve(LOOPBACK)));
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

function agentsAt(cluster: Cluster, ip: string | undefined, port: number): Agent[] {
  const agents = [...cluster.agents.values()];
  return agents.filter((agent) => agent.ip === (ip ?? agent.ip) && agent.port === port && !agent.isReplaced);
}

function advertised(host: string): string {
  if (host === '0.0.0.0' || host === '::') return LOOPBACK;
  return isIP(host) === 6 ? `[${host}]` : host;
}
