// Marathon takes offers as an app's `role`, and uses those resources in them whose reservation the app accepts.
import type { JobSpec } from '../../job-spec.js';
import type { Fields } from '../fields.js';

const UNRESERVED = '*';
const ACCEPTED = 'acceptedResourceRoles';
/** DC/OS reserves its public agents for this role. Its Marathon keeps an app off them unless the app accepts it. */
const PUBLIC_ROLE = 'slave_public';
/** For an app with a persistent volume and no role. Its file does not show the role that Marathon reserved for. */
export const DEFAULT_VOLUME_ROLE = 'stateful';

export function showsDcos(app: Fields): boolean {
  const ofPod = app.map('scheduling').map('placement').texts(ACCEPTED);
  return [app.text('role'), ...app.texts(ACCEPTED), ...ofPod].includes(PUBLIC_ROLE);
}

/** `placement` is the map that has the accepted roles. */
export function convertRoles(
  app: Fields,
  placement: Fields,
  { isDcos, isResident }: { isDcos: boolean; isResident: boolean },
): Pick<JobSpec, 'role' | 'reservations'> {
  const given = app.text('role');
  const accepted = acceptedRolesOf(placement, given, isDcos);
  const reserved = accepted.filter((each) => each !== UNRESERVED);
  const role = given ?? (reserved.length === 1 ? reserved[0] : undefined);
  if (isResident && (role ?? UNRESERVED) === UNRESERVED) {
    const remedy = `Run the scheduler with --role '*,${DEFAULT_VOLUME_ROLE}', or give the job another of its roles`;
    app.note('role', `became ${DEFAULT_VOLUME_ROLE}, as a volume must be reserved for a role. ${remedy}`);
    return { role: DEFAULT_VOLUME_ROLE, reservations: partOf(accepted) };
  }
  const needed = (role === undefined ? reserved : [role]).filter((each) => each !== UNRESERVED);
  if (needed.length > 0) {
    const flags = needed.map((each) => `--role ${each}`).join(' or ');
    const others =
      'Its other jobs can then use what is reserved there too, unless they have "reservations: unreserved"';
    const [holder, key] = given === undefined ? [placement, ACCEPTED] : [app, 'role'];
    holder.note(key, `the scheduler must run with ${flags}. ${others}`);
  }
  return { role: role === UNRESERVED ? undefined : role, reservations: partOf(accepted) };
}

function acceptedRolesOf(app: Fields, role: string | undefined, isDcos: boolean): string[] {
  const listed = [...new Set(app.texts(ACCEPTED))];
  if (listed.length === 0 && isDcos) {
    const cause = `${PUBLIC_ROLE} shows that this is DC/OS`;
    app.note(
      ACCEPTED,
      `taken to be ["*"], as ${cause}. To use reserved resources too, remove the job's "reservations"`,
    );
    return [UNRESERVED];
  }
  // A reservation is offered to its own role and to those below it.
  const offered = listed.filter((each) => each === UNRESERVED || `${role ?? each}/`.startsWith(`${each}/`));
  if (listed.length === 0 || offered.length > 0) return offered;
  app.unsupported(ACCEPTED, `none of these is offered to the app's role. Change "role", or list that role or "*"`);
  return [UNRESERVED];
}

function partOf(accepted: readonly string[]): JobSpec['reservations'] {
  if (accepted.includes(UNRESERVED)) return accepted.length === 1 ? 'unreserved' : undefined;
  return accepted.length > 0 ? 'reserved' : undefined;
}
