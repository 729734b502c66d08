export { AckChannel } from './client/ack-channel.js';
export type { AckRoute, AcksCallback, AckSender, OpenAckSender } from './client/ack-sender.js';
export type { ContainerSample, SandboxEntry, SandboxFilePart } from './client/agent-answers.js';
export {
  AgentClient,
  type AgentClientOptions,
  type SandboxFileRequest,
  type SandboxPath,
} from './client/agent-client.js';
export type { FrameworkOptions } from './client/framework.js';
export type { ConnectionOptions } from './client/http.js';
export { OperatorClient, type OperatorClientOptions } from './client/operator-client.js';
export { SchedulerClient, type SchedulerClientOptions } from './client/scheduler-client.js';
export type { SchedulerTuning } from './client/tuning.js';
export type { SubscriptionListener } from './client/subscription.js';
export * from './codec.js';
export { MesosError, type MesosErrorCode } from './errors.js';
export { isLoopback } from './locate/address.js';
export { locateMaster, type LocatorOptions } from './locate/locate-master.js';
export type { MasterLocator } from './locate/locator.js';
