// Marathon takes offers as an app's `role`, and uses those resources in them whose reservation the app accepts.
import type { JobSpec } from '../../job-spec.js';
import type { Fields } from '../fields.js';

const UNRESERVED = '*';
const ACCEPTED = 'acceptedResourceRoles';
/** DC/OS reserves its public agents for this role. Its Marathon keeps an app off them unless the app accepts it. */
const PUBLIC_ROLE = 'slave_public';

export function showsDcos(app: Fields): boolean {
  return [app.text('role'), ...app.texts(ACCEPTED)].includes(PUBLIC_ROLE);
}

export function convertRoles(app: Fields, isDcos: boolean): Pick<JobSpec, 'role' | 'reservations'> {
  const given = app.text('role');
  const accepted = acceptedRolesOf(app, given, isDcos);
  const reserved = accepted.filter((each) => each !== UNRESERVED);
  const role = given ?? (reserved.length === 1 ? reserved[0] : undefined);
  const needed = (role === undefined ? reserved : [role]).filter((each) => each !== UNRESERVED);
  if (needed.length > 0) {
    const flags = needed.map((each) => `--role ${each}`).join(' or ');
    const others =
      'Its other jobs can then use what is reserved there too, unless they have "reservations: unreserved"';
    app.note(given === undefined ? ACCEPTED : 'role', `the scheduler must run with ${flags}. ${others}`);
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
