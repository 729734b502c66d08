/** Which instance of a daemon belongs to an agent. Each has a record of its own, so a new agent costs one write. */
export interface AgentInstanceRecord {
  readonly jobId: number;
  readonly instance: number;
  readonly agentId: string;
  /** The agent's host and port, by which it is known when it returns with a new id. */
  readonly address: string | undefined;
}
