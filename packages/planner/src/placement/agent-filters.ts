import { capacityFor } from '@paceline/core';
import type { Agent, AgentMode } from '../cluster/agent.js';
import type { Template } from '../jobs/template.js';
import type { Task } from '../tasks/task.js';
import type { Check } from './constraints/checks.js';
import type { ConstraintCounts } from './constraints/counts.js';
import { shortOf } from './shortages.js';
import type { AgentFilter, Obstacle } from './stages.js';

const allOrNone = (isAdmitted: boolean): number => (isAdmitted ? Infinity : 0);

function ruledOutBy(rule: string): Obstacle {
  return { obstacle: `ruled out by ${rule}`, lacks: `it is ruled out by ${rule}`, distance: 3 };
}

const MODE_WORDS: Readonly<Partial<Record<AgentMode, string>>> = {
  draining: 'being drained',
  maintenance: 'due for maintenance',
  resting: 'resting after failed launches',
};

export const takesTasks: AgentFilter = {
  count: (_ask, agent) => allOrNone(agent.takesTasks),
  explain(_ask, { mode }) {
    const obstacle = MODE_WORDS[mode] ?? 'not active in Mesos';
    return { obstacle, lacks: `it is ${obstacle}`, distance: 4 };
  },
};

export const isInRegion: AgentFilter = {
  count: ({ job, template }, { isRemote }) =>
    allOrNone(
      !isRemote ||
        job.versionOf(template).policy.constraints.some(({ field }) => field === '@region' || field === '@zone'),
    ),
  explain: () => ruledOutBy("being outside the master's region, as the job has no @region or @zone constraint"),
};

function meetsConstraints(checksOf: (constraints: ConstraintCounts) => readonly Check[]): AgentFilter {
  return {
    count({ constraints, without }, agent) {
      let count = Infinity;
      for (const check of checksOf(constraints))
        count = count && Math.min(count, constraints.allowance(check, agent, without));
      return count;
    },
    explain: ({ constraints }, agent) =>
      ruledOutBy(
        checksOf(constraints).find((check) => constraints.allowance(check, agent) === 0)?.constraint.text ?? '',
      ),
  };
}

export const meetsFixedConstraints = meetsConstraints(({ fixed }) => fixed);
export const meetsCountingConstraints = meetsConstraints(({ counting }) => counting);

export const isLargeEnough: AgentFilter = {
  count: ({ template }, agent) =>
    allOrNone(!agent.info.isCapacityKnown || agent.whenEmpty(template.role).countFits(template.need) > 0),
  explain({ template: { need, role } }, agent) {
    const shortages = agent.whenEmpty(role).shortages(need);
    const port = shortages.find(({ resource }) => resource.startsWith('port '))?.resource;
    if (port && need.staticPortsMustBeOffered) {
      const lacks = `${port} is not among its port resources, and Docker can map no other`;
      return { obstacle: `without ${port} among the ports that they offer`, lacks, distance: 2 };
    }
    const { holdings } = agent.info;
    const owner = [...holdings.byRole.keys()].find(
      (role) => agent.roomOf(capacityFor(holdings, [role])).countFits(need) > 0,
    );
    if (owner === undefined) return shortOf(shortages, 'too small for the', 'in all', 1);
    return { obstacle: 'reserved for another role', lacks: `its room is reserved for the role ${owner}`, distance: 1 };
  },
};

function writesAlike({ assignment }: Task, { writtenPaths }: Template): boolean {
  return assignment?.template.writtenPaths.some((path) => writtenPaths.includes(path)) ?? false;
}

/** Two tasks that write one directory of a host, such as an old and a new database, can destroy what is in it. */
export const keepsDirectoriesApart: AgentFilter = {
  count({ job, template }, agent, { tasks }) {
    if (template.writtenPaths.length === 0 && !template.surgesApart) return Infinity;
    const ownOn = (one: Agent): Task[] => [...tasks.on(one).ofServices].filter(({ jobId }) => jobId === job.id);
    // An agent that has just returned makes offers before the fate of its tasks is known.
    if (ownOn(agent).some((task) => task.fate === 'in-doubt' && writesAlike(task, template))) return 0;
    const onHost = template.surgesApart ? [...agent.onSameHost].flatMap(ownOn) : [];
    const isInTheWay = (task: Task): boolean =>
      tasks.instanceOf(task)?.isSurging === true || writesAlike(task, template);
    return allOrNone(!onHost.some((task) => !task.status.givenUp && isInTheWay(task)));
  },
  explain: () => ruledOutBy('a task that writes the same hostPath'),
};
