// The shape of a call, and the rules for a framework's description of itself.
import { CallType, Capability, payloadNameOf, sent, type Call, type FrameworkInfo } from '../wire/messages.js';
import { isUuid } from '../wire/update-ids.js';
import { idProblem, roleProblem, within } from './names.js';

const WITHOUT_PAYLOAD = [CallType.UNKNOWN, CallType.TEARDOWN, CallType.SUPPRESS, CallType.REVIVE];
const MAX_FAILOVER_SECONDS = 2 ** 63 / 1e9;

export function callProblem(call: Call, principal: string | undefined): string | undefined {
  const type = sent(call, 'type');
  if (type === undefined) return "Expecting 'type' to be present";
  if (type !== CallType.SUBSCRIBE && !call.framework_id) return "Expecting 'framework_id' to be present";
  const payload = payloadNameOf(type);
  if (!WITHOUT_PAYLOAD.includes(type) && !call[payload]) return `Expecting '${payload}' to be present`;
  if (type === CallType.ACKNOWLEDGE && call.acknowledge && !isUuid(call.acknowledge.uuid)) return 'Not a valid UUID';
  if (type === CallType.ACKNOWLEDGE_OPERATION_STATUS && call.acknowledge_operation_status) {
    if (!isUuid(call.acknowledge_operation_status.uuid)) return 'Not a valid UUID';
    if (!call.acknowledge_operation_status.agent_id) return "Expecting 'agent_id' to be present";
  }
  if (type !== CallType.SUBSCRIBE || !call.subscribe) return undefined;

  const info = call.subscribe.framework_info;
  if ((info.id?.value ?? '') !== (call.framework_id?.value ?? '')) {
    return "'framework_id' differs from 'subscribe.framework_info.id'";
  }
  const claimed = sent(info, 'principal');
  if (principal === undefined || claimed === undefined || claimed === principal) return undefined;
  return `Authenticated principal '${principal}' does not match principal '${claimed}' set in \`FrameworkInfo\``;
}

function isMultiRole(info: FrameworkInfo): boolean {
  return info.capabilities?.some(({ type }) => type === Capability.MULTI_ROLE) ?? false;
}

export function rolesOf(info: FrameworkInfo): readonly string[] {
  return isMultiRole(info) ? (info.roles ?? []) : [info.role ?? '*'];
}

export function frameworkProblem(info: FrameworkInfo, suppressedRoles: readonly string[]): string | undefined {
  const problem =
    rolesProblem(info) ??
    (info.id?.value ? within('Invalid framework ID', idProblem(info.id.value)) : undefined) ??
    offerFiltersProblem(info);
  if (problem) return problem;
  const strangers = suppressedRoles.filter((role) => !rolesOf(info).includes(role));
  if (strangers.length > 0) return `Suppressed roles { ${strangers.join(', ')} } are not contained in the set of roles`;
  const timeout = info.failover_timeout ?? 0;
  return Math.abs(timeout) <= MAX_FAILOVER_SECONDS
    ? undefined
    : `The framework failover_timeout (${timeout}) is invalid`;
}

function rolesProblem(info: FrameworkInfo): string | undefined {
  const roles = info.roles ?? [];
  if (!isMultiRole(info)) {
    if (roles.length > 0) return "'FrameworkInfo.roles' must not be set when the framework is not MULTI_ROLE capable";
    return within("'FrameworkInfo.role' is not a valid role", roleProblem(info.role ?? '*'));
  }
  if (sent(info, 'role') !== undefined) {
    return "'FrameworkInfo.role' must not be set when the framework is MULTI_ROLE capable";
  }
  if (new Set(roles).size < roles.length)
    return `'FrameworkInfo.roles' contains duplicate items: { ${roles.join(', ')} }`;
  return within("'FrameworkInfo.roles' contains invalid role", roles.map(roleProblem).find(Boolean));
}

function offerFiltersProblem(info: FrameworkInfo): string | undefined {
  for (const filters of Object.values(info.offer_filters ?? {})) {
    for (const { quantities } of filters.min_allocatable_resources?.quantities ?? []) {
      const minimums = Object.values(quantities ?? {});
      if (minimums.length === 0) return 'Resource quantities must contain at least one entry';
      if (minimums.some(({ value }) => !(value >= 0)))
        return 'Invalid resource quantity: Negative values not supported';
    }
  }
  return undefined;
}
