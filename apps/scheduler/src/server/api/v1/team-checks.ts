// Whether a team may make a change to a job. A command and its plan ask the same questions.
import { countCanaries, policyOf, type JobFile, type JobSpec } from '@paceline/jobspec';
import type { Views } from '@paceline/planner';
import type { Caller } from '../tokens.js';
import { faultsOf, listText, rolesToChooseFrom, type TaskDefaults } from './pool-bounds.js';
import { checkPool, forbidden } from './scope.js';

const MAX_FAULTS_TOLD = 10;
const ASK_ADMIN = 'Let the update finish first, or ask an admin to make this change.';
const CHANGE_JOB = 'Change the job, or ask an admin to change the pool.';

/** Its answers hold for the present turn only. A job or pool that does not exist passes, and the planner refuses it. */
export class TeamChecks {
  readonly #caller: Caller;
  readonly #views: Views;
  readonly #defaults: TaskDefaults;

  constructor(caller: Caller, views: Views, defaults: TaskDefaults) {
    this.#caller = caller;
    this.#views = views;
    this.#defaults = defaults;
  }

  checkOwn(name: string, remedy?: string): void {
    const pool = this.#views.poolOfJob(name);
    if (pool !== undefined) checkPool(this.#caller, pool, `Job ${name}`, remedy);
  }

  /** Both steps of a submission's check. */
  admitFile(given: JobFile): JobFile {
    const file = this.ownFile(given);
    this.checkFile(file);
    return file;
  }

  /** Refuses another team's job or pool. Returns the file to submit, which has a `role` if it may not go without one. */
  ownFile(given: JobFile): JobFile {
    const pool = poolOf(given);
    this.checkOwn(given.name, 'If this is another job, choose another name.');
    checkPool(this.#caller, pool, `The file of ${given.name}`, 'Set "pool" to one of those.');
    const role = given.role === undefined ? this.#rolesToChooseFrom(given)?.[0] : undefined;
    return role === undefined ? given : { ...given, role };
  }

  /** This and the checks below are for a job that is known to be the team's own. */
  checkFile(file: JobFile): void {
    const { name, instances = 0 } = file;
    this.#checkNewSpec(file, `The file of ${name}`);
    const reach = this.#views.reachOf(name);
    if (!reach) return;
    const { spec, isStopped, earlier, fallback } = reach;
    // Beside canaries, the instances that a file starts have the job's present version.
    const kept = countCanaries(file, 1) > 0 ? [...earlier, spec] : earlier;
    if (isStopped || instances > spec.instances) this.#checkEarlier(kept);
    if (fallback && policyOf({ instances, ...file }).update.autoRollback) {
      const subject = `The version that ${name} returns to if this update fails`;
      const remedy = 'Set update.autoRollback to false for this update.';
      checkPool(this.#caller, poolOf(fallback), subject, remedy);
      // An update that is meant to fail would otherwise start that version, or add to its instances.
      if (isStopped || spec.instances > fallback.instances) this.#checkBounds(fallback, subject, [], remedy);
    }
  }

  /** For a change that launches tasks of the specs that the job has, which an admin may have given it. */
  checkLaunch(name: string): void {
    const reach = this.#views.reachOf(name);
    if (!reach) return;
    this.#checkBounds(reach.spec, `Job ${name}`);
    this.#checkEarlier(reach.earlier);
  }

  /** A promotion launches only the newest version. */
  checkPromotion(name: string): void {
    const reach = this.#views.reachOf(name);
    if (reach) this.#checkBounds(reach.spec, `Job ${name}`);
  }

  /** Deleting a template deletes its children. */
  checkChildren(name: string): void {
    for (const pool of this.#views.reachOf(name)?.childPools ?? []) checkPool(this.#caller, pool, `A child of ${name}`);
  }

  checkScale(name: string, instances: number): void {
    if (instances > (this.#views.reachOf(name)?.spec.instances ?? 0)) this.checkLaunch(name);
  }

  checkRollback(name: string, asked: number | undefined): void {
    const version = asked ?? this.#views.job(name).rollbackVersion;
    const spec = version === undefined ? undefined : this.#views.specAt(name, version);
    if (version === undefined || !spec) return;
    const subject = `Version ${version} of ${name}`;
    checkPool(this.#caller, poolOf(spec), subject);
    this.#checkNewSpec(spec, subject);
  }

  #checkEarlier(specs: readonly JobSpec[]): void {
    for (const spec of specs) {
      const subject = `A version of ${spec.name} that its unfinished update still relies on`;
      checkPool(this.#caller, poolOf(spec), subject, ASK_ADMIN);
      this.#checkBounds(spec, subject, [], ASK_ADMIN);
    }
  }

  #checkNewSpec(file: JobFile, subject: string): void {
    const roles = file.role === undefined ? this.#rolesToChooseFrom(file) : undefined;
    const fault = roles && `role is left out, which means any of the scheduler's, and ${listText('roles', roles)}`;
    this.#checkBounds(file, subject, fault ? [fault] : []);
  }

  #checkBounds(file: JobFile, subject: string, known: readonly string[] = [], remedy = CHANGE_JOB): void {
    const pool = poolOf(file);
    const rights = this.#views.rightsOfPool(pool);
    const faults = rights ? [...known, ...faultsOf(file, rights, this.#defaults)] : [];
    if (faults.length === 0) return;
    const told = [...faults.slice(0, MAX_FAULTS_TOLD), ...(faults.length > MAX_FAULTS_TOLD ? ['There are more.'] : [])];
    throw forbidden(`${subject} goes beyond what the pool ${pool} allows a team: ${told.join(' ')} ${remedy}`);
  }

  #rolesToChooseFrom(file: JobFile): string[] | undefined {
    const rights = this.#views.rightsOfPool(poolOf(file));
    return rights && rolesToChooseFrom(file, rights, this.#defaults);
  }
}

function poolOf(file: JobFile): string {
  return policyOf({ instances: 1, ...file }).pool;
}
