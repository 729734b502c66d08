// Offers in the shape of Mesos' JSON.

export const scalar = (name, value, more = {}) => ({ name, type: 'SCALAR', scalar: { value }, ...more });
export const ports = (ranges, more = {}) => ({
  name: 'ports',
  type: 'RANGES',
  ranges: { range: ranges.map(([begin, end]) => ({ begin, end })) },
  ...more,
});

export const PLENTY = [scalar('cpus', 64), scalar('mem', 65_536), scalar('disk', 65_536), ports([[31_000, 31_099]])];

export function offer(resources, { id = 'O1', agentId = 'S1', ...more } = {}) {
  const ids = { id: { value: id }, framework_id: { value: 'F1' }, agent_id: { value: agentId } };
  return { ...ids, hostname: 'host-1', resources, ...more };
}
