// An Aurora Job, as `aurora job inspect --write-json` prints it and `--read-json` takes it.
import type { JobSpec } from '../../job-spec.js';
import { unlessEmpty } from '../../plain-data.js';
import { NEEDS_NAME, templateNameOf, type Schedule } from '../batch.js';
import type { Draft } from '../common.js';
import { Fields } from '../fields.js';
import { convertPolicy } from './policy.js';
import { convertTask } from './task.js';
import { Templates } from './templates.js';

const THERMOS = 'AuroraExecutor';

export function convertAurora(value: unknown): Draft {
  const fields = new Fields(value ?? 'nothing');
  const key = keyOf(fields);
  const source = ['role', 'environment', 'name'].map((part) => key.get(part) ?? '').join('/');
  const isService = fields.flag('service') ?? false;
  if (fields.has('announce'))
    fields.unsupported('announce', "tasks are not announced in ZooKeeper. Have clients read the job's endpoints");
  fields.skip('announce');
  const executor = fields.map('executorConfig');
  if ((executor.text('name') ?? THERMOS) !== THERMOS) executor.unsupported([], 'only Thermos tasks are converted');
  executor.skipAll();
  fields.leaveOut('enableHooks', 'the client runs no hooks');
  fields.leaveOut('taskLinks', 'Aurora does not use them');

  const contact = fields.text('contact');
  const metadata = fields
    .maps('metadata')
    .map((entry) => [entry.text('key') ?? '', entry.text('value') ?? ''] as const);
  const job: JobSpec = {
    name: templateNameOf(source),
    kind: isService ? 'service' : 'batch',
    instances: fields.number('instances') ?? 1,
    ...convertTask(fields, new Templates(key), isService),
    user: key.get('role'),
    labels: unlessEmpty({ ...(contact && { contact }), ...Object.fromEntries(metadata) }),
    ...convertPolicy(fields, isService),
    schedule: convertCron(fields, isService),
  };
  return { source, job, findings: fields.finish() };
}

/** A job without a name has its task's, and a task that of its first process. */
function keyOf(job: Fields): Map<string, string> {
  const task = job.map('task');
  const names = [job.text('name'), task.text('name'), task.maps('processes')[0]?.text('name')];
  const parts = {
    role: job.text('role'),
    environment: job.text('environment'),
    name: names.find((name) => name !== undefined && !/^\{\{(?:task|processes\[0\])\.name\}\}$/.test(name)),
  };
  const cluster = job.text('cluster');
  const key = new Map(cluster ? [['cluster', cluster]] : []);
  for (const [part, text] of Object.entries(parts)) {
    if (text === undefined || text.includes('{{') || templateNameOf(text) === '')
      job.invalid(part, `${NEEDS_NAME} and no template`);
    else key.set(part, text);
  }
  return key;
}

function convertCron(job: Fields, isService: boolean): Schedule | undefined {
  const cron = job.text('cronSchedule');
  // Aurora treats RUN_OVERLAP as CANCEL_NEW.
  const policy = job.choice('cronCollisionPolicy', { KILL_EXISTING: 0, CANCEL_NEW: 1, RUN_OVERLAP: 2 });
  if (cron === undefined) return undefined;
  if (isService) job.invalid('cronSchedule', 'a service cannot have one');
  job.note('cronSchedule', 'is read in UTC. Set schedule.timeZone if Aurora ran with another -cron_timezone');
  return { cron, overlap: (policy ?? 'KILL_EXISTING') === 'KILL_EXISTING' ? 'replace' : 'skip' };
}
