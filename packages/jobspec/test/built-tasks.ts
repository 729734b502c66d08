import { v1 } from '@paceline/mesos/codec';
import { TaskBuilder } from '@paceline/taskbuilder';
import { offer, PLENTY } from '@paceline/testkit/offers';
import { taskSpecOf, type JobSpec } from '../src/index.js';

/** The TaskInfo that Mesos gets for an instance, in the shape of its JSON. */
export function builtTask(spec: JobSpec, instance = 0) {
  const builder = new TaskBuilder([v1.Offer.fromObject(offer(PLENTY))]);
  const { taskInfo } = builder.build(taskSpecOf(spec, instance), { taskId: `web-${instance}-7` });
  return v1.TaskInfo.toObject(taskInfo, { enums: String, longs: Number, bytes: String });
}
