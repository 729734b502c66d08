// The numbers of the Mesos v1 fields that this package reads and writes, under Mesos' own names.

/** The one field of the ids, `Scalar`, `Ranges`, `Labels`, `Environment`, `Ports`, `Launch` and their like. */
export const ONLY = 1;
/** `Label`, `Parameter` and `Environment.Variable`. */
export const Pair = { key: 1, value: 2 } as const;

export const Call = { framework_id: 1, type: 2, accept: 4 } as const;
export const Accept = { offer_ids: 1, operations: 2, filters: 3 } as const;
export const Operation = { type: 1, launch: 2 } as const;
export const Offer = { id: 1, framework_id: 2, agent_id: 3, hostname: 4, resources: 5, allocation_info: 10 } as const;
export const Resource = { scalar: 3, ranges: 4 } as const;
export const ValueRange = { begin: 1, end: 2 } as const;

export const TaskInfo = {
  name: 1,
  task_id: 2,
  agent_id: 3,
  resources: 4,
  executor: 5,
  data: 6,
  command: 7,
  health_check: 8,
  container: 9,
  labels: 10,
  discovery: 11,
  kill_policy: 12,
  max_completion_time: 14,
} as const;
export const ExecutorInfo = { executor_id: 1, command: 7, name: 9, container: 11, type: 15 } as const;
export const CommandInfo = { uris: 1, environment: 2, value: 3, user: 5, shell: 6, arguments: 7 } as const;
export const Uri = { value: 1, executable: 2, extract: 3, cache: 4, output_file: 5 } as const;
export const DiscoveryInfo = { visibility: 1, name: 2, ports: 6 } as const;
export const Port = { number: 1, name: 2, protocol: 3, visibility: 4, labels: 5 } as const;

export const HealthCheck = {
  http: 1,
  delay_seconds: 2,
  interval_seconds: 3,
  timeout_seconds: 4,
  consecutive_failures: 5,
  grace_period_seconds: 6,
  command: 7,
  type: 8,
  tcp: 9,
} as const;
export const HttpCheck = { port: 1, path: 2, scheme: 3 } as const;
export const TcpCheck = { port: 1 } as const;

export const ContainerInfo = { type: 1, volumes: 2, docker: 3, mesos: 5, network_infos: 7 } as const;
export const Volume = { container_path: 1, host_path: 2, mode: 3 } as const;
export const DockerInfo = {
  image: 1,
  network: 2,
  port_mappings: 3,
  privileged: 4,
  parameters: 5,
  force_pull_image: 6,
} as const;
export const Image = { type: 1, docker: 3, cached: 4 } as const;
export const DockerImage = { name: 1 } as const;
export const NetworkInfo = { name: 6, port_mappings: 7 } as const;
export const PortMapping = { host_port: 1, container_port: 2, protocol: 3 } as const;
