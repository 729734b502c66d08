// Which values a message from Mesos could show. Going by the task keeps one team's short value from blotting out, and
// so giving itself away in, another team's messages.
import type { UpdateBatch } from '@paceline/mesos/codec';
import { parseMemberId, parseTaskId } from '@paceline/taskbuilder';
import type { JobTable } from '../jobs/job-table.js';
import type { SealedSecret } from '../records/secrets.js';
import type { TaskTable } from '../tasks/task-table.js';
import { secretKeysOf } from './names.js';
import { wasGiven, type SecretValue } from './secret.js';
import type { SecretTable } from './secret-table.js';

interface Needs {
  readonly jobs: JobTable;
  readonly tasks: TaskTable;
  readonly secrets: SecretTable;
}

const NONE: readonly SealedSecret[] = [];

export class Exposure {
  readonly #needs: Needs;

  constructor(needs: Needs) {
    this.#needs = needs;
  }

  get isPossible(): boolean {
    return this.#needs.secrets.byKey.size > 0;
  }

  /** Every value that the keys open, for a message that may be about any task. */
  ofAnyTask(): readonly SealedSecret[] {
    return this.#valuesOf([...this.#needs.secrets.byKey.keys()]);
  }

  /** Undefined if nothing is known of the update's task. A value that no key opens is listed only if the task has it. */
  ofUpdate(updates: UpdateBatch, index: number): readonly SealedSecret[] | undefined {
    const { jobs, tasks } = this.#needs;
    const task = tasks.stored.withEncodedId(updates.taskIdAt(index));
    if (task?.assignment && !task.isOfUnknownVersion) {
      const { template, version } = task.assignment;
      return template.outline.secrets ? this.#valuesOf(secretKeysOf(version), task.run) : NONE;
    }
    const id = parseTaskId(parseMemberId(updates.at(index).taskId).taskId);
    const job = id && jobs.byName.get(id.job);
    // A job's id is a run, so a lower run is of an earlier job of that name.
    if (task || !job || id.run < job.id) return undefined;
    return this.#valuesOf([...new Set([...job.versions.values()].flatMap(secretKeysOf))], id.run);
  }

  #valuesOf(keys: readonly string[], run = -1): SecretValue[] {
    const { secrets } = this.#needs;
    const values = keys.flatMap((key) => secrets.byKey.get(key)?.values ?? []);
    return values.filter((value) => wasGiven(value, run) || secrets.isReadable(value));
  }
}
