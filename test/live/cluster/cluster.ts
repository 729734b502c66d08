// What a story can do to a cluster. Real Mesos and the fake master both implement it.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';

export const ALLOCATION_INTERVAL_MS = 50;
const PORTS_PER_AGENT = 8;
/** Below the ports of other tests' agents, and below those that Linux gives to outgoing connections. */
const PORT_RANGE = [12_000, 30_000] as const;

export interface ClusterOptions {
  /** Default 1. */
  agents?: number;
  /** What each agent has besides its own 2 cpus, such as `cpus(prod):4`. */
  reserved?: string;
  /** Of each agent. The master is in that of the first. */
  regions?: string[];
  offerTimeoutMs?: number;
  quota?: { role: string; cpus: number };
  /** No caller has the VIEW_ROLE ACL, so the master does not show what this role reserves. */
  hiddenRole?: string;
}

export interface Host {
  /** Also its address. */
  hostname: string;
  resources: string;
  region: string | undefined;
  /** The first of the ports that it offers. */
  firstPort: number;
}

/** It ends with the test that started it. */
export interface Cluster {
  url: string;
  hosts: Host[];
  /** For the story's own files. */
  dir: string;
  /** Give it to every program that the story starts, so that none can outlive the cluster. */
  env: Record<string, string>;
  /** The master dies, and one that knows only the registry takes over its address. */
  failOver(): Promise<void>;
  /** The agent stops answering while its tasks run on. The master marks it unreachable a little later. */
  partition(host: Host): void;
  heal(host: Host): void;
  /** The agent and its tasks die, and it starts again without its id. */
  reinstall(host: Host): Promise<void>;
  /** How the master has counted the acknowledgements since it started. */
  acks(): Promise<{ valid: number; invalid: number }>;
  /** What the master shows to anyone about frameworks and tasks, as JSON text. */
  publicState(): Promise<string>;
}

/** Calls the operator API, and resolves with the part of the answer that is named after the call. */
export async function operate(url: string, type: string, payload?: object) {
  const field = type.toLowerCase();
  const response = await fetch(`${url}/api/v1`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ type, [field]: payload }),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${type}: ${response.status} ${text}`);
  return text ? JSON.parse(text)[field] : undefined;
}

async function isFree(port: number) {
  const probe = createServer().listen(port, '127.0.0.1');
  try {
    await once(probe, 'listening');
    await once(probe.close(), 'close');
    return true;
  } catch {
    return false;
  }
}

/** The first of `count` free ports in a row. */
export async function freePorts(count: number) {
  while (true) {
    const first = randomInt(...PORT_RANGE);
    const probes = Array.from({ length: count }, (_, index) => isFree(first + index));
    if ((await Promise.all(probes)).every(Boolean)) return first;
  }
}

export async function planHosts({ agents: count = 1, reserved, regions }: ClusterOptions): Promise<Host[]> {
  const first = await freePorts(count * PORTS_PER_AGENT);
  return Array.from({ length: count }, (_, index) => {
    const firstPort = first + index * PORTS_PER_AGENT;
    const ports = `[${firstPort}-${firstPort + PORTS_PER_AGENT - 1}]`;
    const resources = [`cpus:2;mem:1024;disk:1024;ports:${ports}`, reserved ?? []].flat().join(';');
    return { hostname: `127.0.0.${index + 1}`, resources, region: regions?.[index], firstPort };
  });
}
