// In some stories half of every agent is reserved for the scheduler's role, and jobs keep to one half or the other.
import type { World } from './world/world.js';

export const RESERVING_EVERY = 7;
export const RESERVED_ROLE = 'prod';
export const HALF_RESERVED =
  'cpus:8;mem:4096;disk:500;ports:[31000-31024];cpus(prod):8;mem(prod):4096;disk(prod):500;ports(prod):[31025-31049]';

export function anyReservationsKey({ chance, roles }: World) {
  return roles.includes(RESERVED_ROLE) && { reservations: chance.oneOf(['any', 'reserved', 'unreserved']) };
}
