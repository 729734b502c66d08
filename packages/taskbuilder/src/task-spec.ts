import type { ResourceLimits } from './resource-limits.js';

/** What one task needs. It is plain data, so it can be hashed, stored and sent to a worker. */
export interface TaskSpec {
  /** `cpus`, `mem` and `disk` (MiB), `gpus`, and any other named scalar. */
  readonly resources: Readonly<Record<string, number>>;
  /** They take nothing from the offers. The agent needs Mesos 1.10. */
  readonly resourceLimits?: ResourceLimits;
  /** Take `cpus` from the revocable pool. */
  readonly revocable?: boolean;
  /** Take only `reserved` or only `unreserved` resources, ports included. By default a task takes both. */
  readonly reservations?: 'reserved' | 'unreserved';
  /** A string runs in a shell. A list is argv, starting with the program. Neither uses an image's entry point. */
  readonly command?: string | readonly string[];
  /** Arguments for the image's own entry point, when there is no command. */
  readonly args?: readonly string[];
  /** It holds in a Docker container too, unless that has `useImageUser` or a parameter `user`. */
  readonly user?: string;
  readonly uris?: readonly UriSpec[];
  readonly env?: Readonly<Record<string, string>>;
  /** Variables whose values are known only at launch. */
  readonly launchEnv?: Readonly<Record<string, LaunchValue>>;
  /** They hold no value, so a spec stays the same when a secret changes. */
  readonly secrets?: readonly SecretSpec[];
  readonly labels?: Readonly<Record<string, string>>;
  readonly ports?: readonly PortSpec[];
  readonly container?: ContainerSpec;
  readonly executor?: ExecutorSpec;
  readonly healthCheck?: HealthCheckSpec;
  /** Sent as `TaskInfo.check`, except to the Docker executor or a custom one. Its failure kills nothing. */
  readonly readiness?: ReadinessSpec;
  readonly killGracePeriodMs?: WaitMs;
  /** The executor fails the task after this long. */
  readonly timeLimitMs?: number;
  /** With these, the task is a pod: one task group on a default executor. It can have no `executor`, and no Docker. */
  readonly sidecars?: readonly SidecarSpec[];
  /** Each is one directory in all members of a pod: a name in the sandbox or, if all have images, an absolute path. */
  readonly sharedDirs?: readonly string[];
  /** What a pod's executor takes. The default is 0.1 cpus, 32 MiB of mem and 10 MiB of disk. */
  readonly executorResources?: { readonly cpus?: number; readonly mem?: number; readonly disk?: number };
}

/** A further task in a pod. It has the main task's network, and by default its user. */
export interface SidecarSpec extends Pick<
  TaskSpec,
  | 'resources'
  | 'resourceLimits'
  | 'command'
  | 'args'
  | 'user'
  | 'uris'
  | 'env'
  | 'launchEnv'
  | 'secrets'
  | 'labels'
  | 'ports'
  | 'healthCheck'
  | 'readiness'
  | 'killGracePeriodMs'
> {
  readonly name: string;
  readonly container?: Pick<ContainerSpec, 'image' | 'forcePull' | 'pullConfig' | 'volumes'> & {
    readonly type?: 'mesos';
  };
}

/** 0 means the default, as an absent value does. `none` means no wait at all. */
export type WaitMs = number | 'none';

/** `ports` is every host port, joined by commas. */
export type LaunchValue = 'hostname' | 'agentId' | 'taskId' | 'instance' | 'ports';

export type SecretSpec = NamedSecret | ReferencedSecret;

/** Its value is in the `secretValues` of each build. The task must have no custom executor. */
export interface NamedSecret {
  readonly name: string;
  /** The variable that gets the value. */
  readonly env: string;
  readonly file?: undefined;
}

/** A secret that the agent's resolver looks up. The Docker containerizer resolves none. */
export interface SecretReference {
  readonly reference: string;
  /** Picks one entry of a secret that has several. */
  readonly key?: string;
}

/** It needs `env`, `file` or both. */
export interface ReferencedSecret extends SecretReference {
  readonly name?: undefined;
  readonly env?: string;
  /** A read-only file in the container. A relative path is in the sandbox. */
  readonly file?: string;
}

/** By the names in a spec's `secrets`. Any others are ignored. */
export type SecretValues = Readonly<Record<string, string>>;

export interface UriSpec {
  readonly uri: string;
  readonly executable?: boolean;
  readonly extract?: boolean;
  readonly cache?: boolean;
  readonly outputFile?: string;
}

export interface PortSpec {
  readonly name: string;
  /** A static host port. Absent or 0 means any offered one. */
  readonly port?: number;
  /** The variables that carry the host port. */
  readonly env?: readonly string[];
  /** On a bridge or named network, the port inside the container. Absent or 0 means the same as the host port. */
  readonly containerPort?: number;
  readonly protocol?: 'tcp' | 'udp' | 'udp,tcp';
  readonly labels?: Readonly<Record<string, string>>;
}

export interface ContainerSpec {
  readonly type: 'docker' | 'mesos';
  /** Optional only for the Mesos containerizer. */
  readonly image?: string;
  /** `user` joins the network called `networkName`. The default is `host`. */
  readonly network?: 'host' | 'bridge' | 'none' | 'user';
  readonly networkName?: string;
  readonly forcePull?: boolean;
  /** Not for Docker: a Docker config file, in JSON, with the credentials for the image's registry. */
  readonly pullConfig?: SecretReference;
  readonly privileged?: boolean;
  readonly volumes?: readonly {
    readonly containerPath: string;
    readonly hostPath: string;
    readonly mode: 'ro' | 'rw';
    /** Only in a pod: `hostPath` is one name in the executor's sandbox, where persistent volumes are too. */
    readonly shared?: boolean;
  }[];
  /** Options for `docker run`. A key may repeat. */
  readonly parameters?: readonly { readonly key: string; readonly value: string }[];
  /** Docker only: run as the image's own user. The task's `user` then only fetches the URIs and owns the sandbox. */
  readonly useImageUser?: boolean;
}

export interface ExecutorSpec {
  readonly type: 'custom';
  readonly name?: string;
  /** Handed to the executor as the task's `data`, in base64. */
  readonly dataBase64?: string;
}

export type HealthCheckSpec = HealthProbe & {
  readonly delayMs?: WaitMs;
  readonly intervalMs?: number;
  readonly timeoutMs?: number;
  readonly gracePeriodMs?: WaitMs;
  /** The executor kills the task after this many failures in a row. At most 2^32 - 1. */
  readonly maxFailures?: number;
};

/** A `port` is a number, or the name of one of the task's ports. */
export type HealthProbe =
  | { readonly type: 'command'; readonly command: string; readonly shareEnv?: boolean }
  | {
      readonly type: 'http';
      readonly port: string | number;
      readonly path?: string;
      readonly scheme?: 'http' | 'https';
    }
  | { readonly type: 'tcp'; readonly port: string | number };

/** By default the first check comes after 1 s, and `intervalMs` and `timeoutMs` are 5 s. */
export type ReadinessSpec = ReadinessProbe & {
  readonly delayMs?: WaitMs;
  readonly intervalMs?: number;
  readonly timeoutMs?: number;
};

/** A `port` is a number, or the name of one of the task's ports. */
export type ReadinessProbe =
  | { readonly type: 'command'; readonly command: string }
  | {
      readonly type: 'http';
      readonly port: string | number;
      readonly path?: string;
      /** Those that pass, by default 200 to 399. Mesos only reports the status, and the scheduler judges it. */
      readonly statuses?: readonly number[];
    }
  | { readonly type: 'tcp'; readonly port: string | number };
