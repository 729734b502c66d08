export interface TaskAddress {
  readonly taskId: string;
  readonly agentId: string | undefined;
}

export interface Acknowledgement {
  readonly agentId: string;
  readonly taskId: string;
  /** In hex, as in the update. */
  readonly uuid: string;
}

export interface OperationAddress {
  readonly operationId: string;
  readonly agentId: string | undefined;
  readonly resourceProviderId?: string | undefined;
}

export type SchedulerCall =
  /** A whole Call that is already encoded, such as an ACCEPT from `@paceline/taskbuilder`. */
  | { readonly type: 'encoded'; readonly bytes: Uint8Array }
  | { readonly type: 'decline'; readonly offerIds: readonly string[]; readonly refuseSeconds: number }
  | { readonly type: 'accept-inverse-offers'; readonly offerIds: readonly string[]; readonly refuseSeconds: number }
  | ({ readonly type: 'kill' } & TaskAddress)
  /** With no tasks, asks for every task that the master holds. */
  | { readonly type: 'reconcile'; readonly tasks: readonly TaskAddress[] }
  | ({ readonly type: 'acknowledge' } & Acknowledgement)
  /** The uuid is in hex, as in the update. */
  | ({ readonly type: 'acknowledge-operation'; readonly uuid: string } & OperationAddress)
  /** With no operations, asks for every one that the master holds. */
  | { readonly type: 'reconcile-operations'; readonly operations: readonly OperationAddress[] }
  | { readonly type: 'revive' }
  | { readonly type: 'suppress' }
  | { readonly type: 'teardown' };
