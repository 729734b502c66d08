// Short names for the generated messages, and the conversions that they need.
import { v1 } from '@paceline/mesos/codec';

export type Resource = v1.Resource.$Properties;
export type Attribute = v1.Attribute.$Properties;
export type TaskInfo = v1.TaskInfo.$Properties;
export type TaskStatus = v1.TaskStatus.$Properties;
export type ExecutorInfo = v1.ExecutorInfo.$Properties;
export type CommandInfo = v1.CommandInfo.$Properties;
export type FrameworkInfo = v1.FrameworkInfo.$Properties;
export type Operation = v1.Offer.Operation.$Properties;
export type Call = v1.scheduler.Call.$Properties;
export type Event = v1.scheduler.Event.$Properties;
export type OperatorCall = v1.master.Call.$Properties;
export type OperatorResponse = v1.master.Response.$Properties;
export type Int64 = v1.TimeInfo.$Properties['nanoseconds'];

export const State = v1.TaskState;
export type State = v1.TaskState;
export const Reason = v1.TaskStatus.Reason;
export type Reason = v1.TaskStatus.Reason;
export const Source = v1.TaskStatus.Source;
export type Source = v1.TaskStatus.Source;
export const ValueType = v1.Value.Type;
export type ValueType = v1.Value.Type;
export const OperationType = v1.Offer.Operation.Type;
export type OperationType = v1.Offer.Operation.Type;
export const OperationState = v1.OperationState;
export type OperationState = v1.OperationState;
export const CheckType = v1.CheckInfo.Type;
export const HealthCheckType = v1.HealthCheck.Type;
export const CallType = v1.scheduler.Call.Type;
export const EventType = v1.scheduler.Event.Type;
export const Capability = v1.FrameworkInfo.Capability.Type;
export type Capability = v1.FrameworkInfo.Capability.Type;

const PAYLOAD_NAMES = new Map(Object.entries(CallType).map(([name, type]) => [type, name.toLowerCase()]));

/** The field that holds the arguments of a call of this type. */
export function payloadNameOf(type: v1.scheduler.Call.Type): keyof Call {
  return PAYLOAD_NAMES.get(type) as keyof Call;
}

export const MESOS_VERSION = '1.12.0';

/** The field if it was sent. A decoded message inherits defaults, which would hide its absence. */
export function sent<Message extends object, Field extends keyof Message>(
  message: Message,
  field: Field,
): NonNullable<Message[Field]> | undefined {
  return Object.hasOwn(message, field) ? (message[field] ?? undefined) : undefined;
}

/** The encoders take a number wherever their types ask for a 64-bit integer. */
export function int64(value: number): Int64 {
  return value as unknown as Int64;
}

export function timeInfo(wallMs: number): v1.TimeInfo.$Properties {
  return { nanoseconds: int64(wallMs * 1e6) };
}

export function durationMs(duration: v1.DurationInfo.$Properties | null | undefined): number | undefined {
  return duration ? duration.nanoseconds.toNumber() / 1e6 : undefined;
}

const { TASK_STAGING, TASK_STARTING, TASK_RUNNING, TASK_KILLING, TASK_UNREACHABLE, TASK_UNKNOWN } = State;
const OPEN_STATE_BITS = [
  TASK_STAGING,
  TASK_STARTING,
  TASK_RUNNING,
  TASK_KILLING,
  TASK_UNREACHABLE,
  TASK_UNKNOWN,
].reduce((bits: number, state) => bits | (1 << state), 0);

export function isTerminal(state: State): boolean {
  return (OPEN_STATE_BITS & (1 << state)) === 0;
}
