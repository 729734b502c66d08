import { z } from 'zod';
import { MAX_PORTS } from '../limits.js';
import { sortedByKey } from '../plain-data.js';
import { amount, duration, labels, looseText, portNumber, positiveDuration, size } from './values.js';
import { sortedMap, text, variableName, wholeNumber, word } from './values.js';

// Annotated, because the inferred type of optional keys beside a catch-all is not valid in a declaration file.
const resources: z.ZodType<Record<string, number>> = z
  .object({
    cpus: amount.optional().describe('CPUs, to three decimals.'),
    mem: size.optional().describe('Memory, in MiB or as a size such as 2GiB. Default: 128.'),
    disk: size.optional().describe('Sandbox space, in MiB or as a size such as 2GiB.'),
    gpus: wholeNumber(0, 1_000_000).optional().describe('Whole GPUs.'),
  })
  .catchall(amount)
  .transform(({ cpus, mem, disk, gpus, ...named }) => {
    const all = Object.entries<number | undefined>({ cpus, mem, disk, gpus, ...sortedByKey(named) });
    return Object.fromEntries(all.filter((entry): entry is [string, number] => entry[1] !== undefined));
  });

const uri = z.strictObject({
  uri: word,
  executable: z.boolean().optional(),
  extract: z.boolean().optional().describe('Unpack an archive. Default: true.'),
  cache: z.boolean().optional().describe("Use the agent's fetcher cache."),
  outputFile: word.optional().describe('Its path, relative to the sandbox.'),
});

const port = z.strictObject({
  name: word,
  port: portNumber.optional().describe('A fixed host port. Default: any offered one.'),
  env: z
    .union([variableName, z.array(variableName)], 'must be the name of a variable, or a list of names')
    .optional()
    .describe('The variables that carry the host port.'),
  containerPort: portNumber.optional().describe('On a bridge or user network. Default: the same as the host port.'),
  protocol: z.enum(['tcp', 'udp', 'udp,tcp']).optional(),
  servicePort: wholeNumber(1, 65_535).optional().describe('Where a load balancer should listen.'),
  labels: labels.optional(),
});

const containerizer = z.enum(['docker', 'mesos']);

const container = z.strictObject({
  type: containerizer.default('docker').describe('The containerizer.'),
  image: word.optional(),
  network: z.enum(['host', 'bridge', 'none', 'user']).optional().describe('Default: host.'),
  networkName: word.optional().describe('The user network to join.'),
  forcePull: z.boolean().optional(),
  privileged: z.boolean().optional(),
  volumes: z
    .array(z.strictObject({ containerPath: word, hostPath: word, mode: z.enum(['ro', 'rw']).default('rw') }))
    .optional(),
  parameters: z
    .array(z.strictObject({ key: word, value: looseText }))
    .optional()
    .describe('Options for docker run.'),
  useImageUser: z.boolean().optional().describe("Docker only: run as the image's own user, although user is given."),
});

const executor = z.strictObject({
  type: z.enum(['custom']).default('custom'),
  name: word.optional(),
  data: z.string().optional().describe("The task's data, as text."),
  dataBase64: z.base64('must be base64').optional().describe("The task's data, in base64."),
});

const checkedPort = z.union([word, wholeNumber(1, 65_535)], 'must be the name of a port, or a number');
const NEEDS_FAILURES = 'must be a whole number above 0, or "never"';

const NEEDS_PROBE = 'must be a map with http, tcp or command';

const httpProbe = z.strictObject({
  port: checkedPort,
  path: text.regex(/^\//, 'must start with "/"').optional(),
  scheme: z.enum(['http', 'https']).optional(),
});

const healthCheck = z.strictObject({
  http: httpProbe.optional(),
  tcp: z.strictObject({ port: checkedPort }).optional(),
  command: word.optional().describe('Runs in a shell.'),
  shareEnv: z.boolean().optional().describe("Give the command the task's environment. Default: true."),
  delay: duration.optional().describe('Before the first check. Default: 15s.'),
  interval: positiveDuration.optional().describe('Default: 10s.'),
  timeout: positiveDuration.optional().describe('Default: 20s.'),
  gracePeriod: duration.optional().describe('Failures do not count for this long, or until one passes. Default: 10s.'),
  maxFailures: z
    .union([z.uint32(NEEDS_FAILURES).min(1), z.literal('never')], NEEDS_FAILURES)
    .optional()
    .describe('The task is killed after this many failures in a row. Default: 3.'),
});

export const taskShape = {
  resources: resources.describe('What each task needs: cpus, mem, disk, gpus, or any other scalar.'),
  revocable: z.boolean().optional().describe('Take cpus from the revocable pool.'),
  command: z
    .union([word, z.array(looseText).min(1, 'must not be empty')], 'must be text for a shell, or a list of words')
    .optional()
    .describe('Text runs in a shell. A list is the program and its arguments, in place of an entry point.'),
  args: z.array(looseText).optional().describe("Arguments for the image's own entry point."),
  user: word.optional().describe('The user that runs the task.'),
  uris: z
    .array(z.union([word, uri], 'must be an address, or a map with "uri"'))
    .optional()
    .describe('Fetched into the sandbox before the task starts.'),
  env: sortedMap(variableName, looseText).optional().describe('Environment variables.'),
  launchEnv: sortedMap(variableName, z.enum(['hostname', 'agentId', 'taskId', 'instance', 'ports']))
    .optional()
    .describe('Variables whose values are known only at launch.'),
  labels: labels.optional().describe('Set on each task, and listed with the endpoints.'),
  ports: z.array(port).max(MAX_PORTS, `must number at most ${MAX_PORTS}`).optional(),
  container: container.optional(),
  executor: executor.optional().describe('Run the command as a custom executor.'),
  healthCheck: z
    .union([healthCheck, z.literal(false)], NEEDS_PROBE)
    .optional()
    .describe('One of http, tcp and command, run by Mesos on the agent. A custom executor must run it itself.'),
  killGracePeriod: duration.optional().describe('Between SIGTERM and SIGKILL. Default: 30s.'),
  timeLimit: positiveDuration.optional().describe('A task that runs for longer is stopped, and fails.'),
};

const task = z.strictObject(taskShape);

/** What it leaves out comes from the job, so nothing in it is required. */
export const override = task.partial().extend({
  container: container.extend({ type: containerizer.optional().describe("Default: the job's.") }).optional(),
  healthCheck: z
    .union([healthCheck.extend({ http: httpProbe.partial().optional() }), z.literal(false)], NEEDS_PROBE)
    .optional()
    .describe("Merged with the job's check. False removes it."),
  replace: z.array(task.keyof()).optional().describe('Keys of which these instances take nothing from the job.'),
});
