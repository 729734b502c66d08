// Offers and tasks in the shape of Mesos' JSON: enums by name, 64-bit numbers as numbers, absent fields absent.
import { v1 } from '@paceline/mesos/codec';
import { buildBatch, TaskBuilder } from '@paceline/taskbuilder';
import { offer, PLENTY } from '@paceline/testkit/offers';

export * from '@paceline/testkit/offers';

const AS_JSON = { enums: String, longs: Number, bytes: String };

export const STATIC = { reservations: [{ type: 'STATIC', role: 'prod' }] };
export const DYNAMIC = { reservations: [{ type: 'DYNAMIC', role: 'prod', principal: 'ops' }] };
export const LABELLED = {
  reservations: [{ ...DYNAMIC.reservations[0], labels: { labels: [{ key: 'for', value: 'db' }] } }],
};
export const REFINED = { reservations: [...STATIC.reservations, { type: 'DYNAMIC', role: 'prod/web' }] };
export const REVOCABLE = { revocable: {} };

export const SMALL_TASK = { resources: { cpus: 1, mem: 32 }, command: 'true' };

export const encodeOffer = (json) => v1.Offer.encode(v1.Offer.fromObject(json)).finish();
export const offerJson = (bytes) => v1.Offer.toObject(v1.Offer.decode(bytes), AS_JSON);
export const callJson = (bytes) => v1.scheduler.Call.toObject(v1.scheduler.Call.decode(bytes), AS_JSON);
export const taskJson = (taskInfo) => v1.TaskInfo.toObject(taskInfo, AS_JSON);
export const tasksOf = (call) => call?.accept.operations[0].launch.task_infos ?? [];

/** A builder over one offer, whose `add` numbers the tasks of the job `web` and returns each as JSON. */
export function builderOf(resources = PLENTY, options = {}) {
  const builder = new TaskBuilder([encodeOffer(offer(resources))], options);
  let instance = 0;
  const add = (changes = {}, buildOptions = {}) => {
    const taskId = `web-${instance++}-7`;
    return taskJson(builder.build({ ...SMALL_TASK, ...changes }, { taskId, ...buildOptions }).taskInfo);
  };
  return { builder, add };
}

export const buildOne = (changes = {}, options = {}) => builderOf(PLENTY, options).add(changes);

/** Each launch of a batch, with its call decoded. */
export function decodeBatch({ bytes, launches }) {
  return launches.map(({ start, end, ports, failures }) => ({
    call: start === end ? undefined : callJson(bytes.subarray(start, end)),
    ports,
    failures,
  }));
}

/** A batch of one launch. Each group is `{ spec, instances, job?, firstRun? }`. */
export function batchOf(offers, groups, { agentPorts = [], naming = {}, reservationLabels = [] } = {}) {
  const specs = groups.map(({ spec, job = 'web' }) => ({ hash: JSON.stringify([job, spec]), job, spec }));
  const taskGroups = groups.map(({ instances, firstRun }, spec) => ({
    spec,
    instances,
    firstRun: firstRun ?? 1000 * (spec + 1),
  }));
  const launch = { offers: offers.map(encodeOffer), agentPorts, refuseSeconds: 2, groups: taskGroups };
  return { frameworkId: 'F1', naming, reservationLabels, specs, launches: [launch] };
}

export const launch = (offers, groups, options = {}) => decodeBatch(buildBatch(batchOf(offers, groups, options)))[0];

export function codeOf(attempt) {
  try {
    attempt();
  } catch (error) {
    return error.code ?? error;
  }
  return 'no error';
}
