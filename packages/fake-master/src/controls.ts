// What a test can do to a running fake master, in its process or through the /fake routes.
import type { Cluster } from './model/cluster.js';
import { faultsOf, type Faults } from './model/faults.js';
import type { Ledger, LedgerReport } from './model/ledger.js';
import { agentsOf, shutDownAgent, tasksOf, type AgentSummary, type TaskSummary } from './model/roster.js';
import { reservationsIn, volumesIn, type ReservationSummary, type VolumeSummary } from './model/storage.js';
import type { AgentSpec } from './options.js';

export interface ServerLedgerReport extends LedgerReport {
  /** User and system time of the whole process that the master runs in, since the master started. */
  readonly cpuMs: number;
}

export interface Controls {
  readonly faults: Faults;
  readonly ledger: Ledger<ServerLedgerReport>;
  addAgent(spec?: AgentSpec): Promise<AgentSummary>;
  /** Shuts an agent down, by id or hostname. Its tasks are lost. */
  removeAgent(agent: string): void;
  agents(): AgentSummary[];
  /** Every task that is live, or whose end is not yet acknowledged. */
  tasks(): TaskSummary[];
  /** Every dynamic reservation that the agents really have, with or without a volume. */
  reservations(): ReservationSummary[];
  volumes(): VolumeSummary[];
}

export function controlsOf(cluster: Cluster, addAgent: Controls['addAgent']): Controls {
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
      operations: () => books.operations(),
      resetLatencies: () => books.resetLatencies(),
    },
    addAgent,
    removeAgent: (agent) => shutDownAgent(cluster, agent),
    agents: () => agentsOf(cluster),
    tasks: () => tasksOf(cluster),
    reservations: () => reservationsIn(cluster),
    volumes: () => volumesIn(cluster),
  };
}
