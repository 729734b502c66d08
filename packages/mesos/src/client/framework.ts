import { v1 } from '../wire/messages.js';

export interface FrameworkOptions {
  readonly name: string;
  /** The Unix user that tasks run as. */
  readonly user: string;
  readonly roles: readonly string[];
  /**
   * Those of `roles` that are offered resources however small. Otherwise Mesos makes no offer without some cpus or
   * memory, which hides a persistent volume on a full agent.
   */
  readonly rolesWithoutMinimum?: readonly string[] | undefined;
  /** Left out, Mesos takes the authenticated one. */
  readonly principal?: string | undefined;
  /** For how long Mesos keeps the tasks while no scheduler is subscribed. */
  readonly failoverTimeoutSeconds: number;
  readonly webUiUrl?: string | undefined;
  readonly hostname?: string | undefined;
}

const { Call } = v1.scheduler;
const { Type } = v1.FrameworkInfo.Capability;
const CAPABILITIES = [
  Type.MULTI_ROLE,
  Type.RESERVATION_REFINEMENT,
  Type.PARTITION_AWARE,
  Type.TASK_KILLING_STATE,
  Type.REVOCABLE_RESOURCES,
  Type.GPU_RESOURCES,
  Type.REGION_AWARE,
].map((type) => ({ type }));
const NO_MINIMUM = { min_allocatable_resources: { quantities: [] } };

export function encodeSubscribe(framework: FrameworkOptions, frameworkId: string | undefined): Uint8Array {
  const id = frameworkId ? { value: frameworkId } : null;
  return Call.encode({
    type: Call.Type.SUBSCRIBE,
    framework_id: id,
    subscribe: {
      framework_info: {
        id,
        name: framework.name,
        user: framework.user,
        roles: [...framework.roles],
        principal: framework.principal,
        failover_timeout: framework.failoverTimeoutSeconds,
        webui_url: framework.webUiUrl,
        hostname: framework.hostname,
        offer_filters: Object.fromEntries((framework.rolesWithoutMinimum ?? []).map((role) => [role, NO_MINIMUM])),
        checkpoint: true,
        capabilities: CAPABILITIES,
      },
    },
  }).finish();
}
