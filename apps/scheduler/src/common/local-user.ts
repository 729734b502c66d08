import { userInfo } from 'node:os';

export function localUserName(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return 'owner';
  }
}
