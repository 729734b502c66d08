// The tasks of an ACCEPT differ in little but their ids, so they share the parts that have the same bytes.
import { v1 } from '@paceline/mesos/codec';
import { tags } from '@paceline/mesos/wire';
import { byte, fieldByField, fieldOf, generated, remembered, text, type Decoder, type Field } from './decoders.js';
import type { Call, Resource } from './messages.js';

const { TaskInfo: TASK, CommandInfo: COMMAND, Environment: ENVIRONMENT, Label: LABEL } = tags;
const { Operation: OPERATION } = tags.Offer;
const { Call: CALL } = tags.scheduler;

/** The resources that later tasks will be given too. */
export const sharedResources = new WeakSet<Resource>();

const commonText = remembered(text);
const frameworkId = remembered(generated(v1.FrameworkID));
const filters = remembered(generated(v1.Filters));
const resource = remembered(generated(v1.Resource), (kept) => sharedResources.add(kept));
const executor = remembered(generated(v1.ExecutorInfo));
const healthCheck = remembered(generated(v1.HealthCheck));
const check = remembered(generated(v1.CheckInfo));
const container = remembered(generated(v1.ContainerInfo));
const discovery = remembered(generated(v1.DiscoveryInfo));
const killPolicy = remembered(generated(v1.KillPolicy));
const duration = remembered(generated(v1.DurationInfo));
const uri = remembered(generated(v1.CommandInfo.URI));

const taskId = id(v1.TaskID);
const offerId = id(v1.OfferID);
const agentId = remembered(id(v1.AgentID));

const variable = remembered(
  fieldByField(v1.Environment.Variable, {
    required: [ENVIRONMENT.Variable.name],
    setters: {
      [ENVIRONMENT.Variable.name]: (into, field) => (into.name = commonText(field)),
      [ENVIRONMENT.Variable.value]: (into, field) => (into.value = text(field)),
      [ENVIRONMENT.Variable.type]: (into, field) => setType(into, v1.Environment.Variable.Type, field),
    },
  }),
);

const environment = fieldByField(v1.Environment, {
  repeated: [ENVIRONMENT.variables],
  setters: { [ENVIRONMENT.variables]: (into, field) => into.variables.push(variable(field)) },
});

const command = fieldByField(v1.CommandInfo, {
  repeated: [COMMAND.uris, COMMAND.arguments],
  setters: {
    [COMMAND.uris]: (into, field) => into.uris.push(uri(field)),
    [COMMAND.environment]: (into, field) => (into.environment = environment(field)),
    [COMMAND.value]: (into, field) => (into.value = commonText(field)),
    [COMMAND.user]: (into, field) => (into.user = commonText(field)),
    [COMMAND.arguments]: (into, field) => into.arguments.push(commonText(field)),
    [COMMAND.shell](into, field) {
      into.shell = byte(field) !== 0;
    },
  },
});

const label = remembered(
  fieldByField(v1.Label, {
    required: [LABEL.key],
    setters: {
      [LABEL.key]: (into, field) => (into.key = commonText(field)),
      [LABEL.value]: (into, field) => (into.value = text(field)),
    },
  }),
);

const labels = fieldByField(v1.Labels, {
  repeated: [tags.Labels.labels],
  setters: { [tags.Labels.labels]: (into, field) => into.labels.push(label(field)) },
});

const task = fieldByField(v1.TaskInfo, {
  required: [TASK.name, TASK.task_id, TASK.agent_id],
  repeated: [TASK.resources],
  setters: {
    [TASK.name]: (into, field) => (into.name = commonText(field)),
    [TASK.task_id]: (into, field) => (into.task_id = taskId(field)),
    [TASK.agent_id]: (into, field) => (into.agent_id = agentId(field)),
    [TASK.resources]: (into, field) => into.resources.push(resource(field)),
    [TASK.executor]: (into, field) => (into.executor = executor(field)),
    [TASK.data]: (into, { bytes, start, end }) => (into.data = bytes.subarray(start, end)),
    [TASK.command]: (into, field) => (into.command = command(field)),
    [TASK.health_check]: (into, field) => (into.health_check = healthCheck(field)),
    [TASK.container]: (into, field) => (into.container = container(field)),
    [TASK.labels]: (into, field) => (into.labels = labels(field)),
    [TASK.discovery]: (into, field) => (into.discovery = discovery(field)),
    [TASK.kill_policy]: (into, field) => (into.kill_policy = killPolicy(field)),
    [TASK.check]: (into, field) => (into.check = check(field)),
    [TASK.max_completion_time]: (into, field) => (into.max_completion_time = duration(field)),
  },
});

const launch = fieldByField(v1.Offer.Operation.Launch, {
  repeated: [OPERATION.Launch.task_infos],
  setters: { [OPERATION.Launch.task_infos]: (into, field) => into.task_infos.push(task(field)) },
});

const operation = fieldByField(v1.Offer.Operation, {
  setters: {
    [OPERATION.type]: (into, field) => setType(into, v1.Offer.Operation.Type, field),
    [OPERATION.launch]: (into, field) => (into.launch = launch(field)),
  },
});

const accept = fieldByField(v1.scheduler.Call.Accept, {
  repeated: [CALL.Accept.offer_ids, CALL.Accept.operations],
  setters: {
    [CALL.Accept.offer_ids]: (into, field) => into.offer_ids.push(offerId(field)),
    [CALL.Accept.operations]: (into, field) => into.operations.push(operation(field)),
    [CALL.Accept.filters]: (into, field) => (into.filters = filters(field)),
  },
});

const call = fieldByField(v1.scheduler.Call, {
  setters: {
    [CALL.framework_id]: (into, field) => (into.framework_id = frameworkId(field)),
    [CALL.type]: (into, field) => setType(into, v1.scheduler.Call.Type, field),
    [CALL.accept]: (into, field) => (into.accept = accept(field)),
  },
});

function id<Id extends { value: string }>(codec: Parameters<typeof fieldByField<Id>>[0]): Decoder<Id> {
  const { value } = tags.TaskID;
  return fieldByField(codec, { required: [value], setters: { [value]: (into, field) => (into.value = text(field)) } });
}

/** False for a number that the enum does not have. */
function setType(into: { type: number }, names: Readonly<Record<number, string>>, field: Field): boolean {
  into.type = byte(field);
  return into.type in names;
}

/** Throws if the call is malformed or lacks a required field. Calls share parts, so leave their tasks unchanged. */
export function decodeCall(bytes: Buffer): Call {
  return call(fieldOf(bytes));
}
