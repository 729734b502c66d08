import { v1 } from '@paceline/mesos/codec';
import { TaskBuilder } from '@paceline/taskbuilder';
import { offer, PLENTY, taskJson } from '../../taskbuilder/test/offers.js';
import { taskSpecOf, type JobSpec } from '../src/index.js';

/** The TaskInfo that Mesos gets for an instance, in the shape of its JSON. */
export function builtTask(spec: JobSpec, instance = 0) {
  const builder = new TaskBuilder([v1.Offer.fromObject(offer(PLENTY))]);
  return taskJson(builder.build(taskSpecOf(spec, instance), { taskId: `web-${instance}-7` }).taskInfo);
}
