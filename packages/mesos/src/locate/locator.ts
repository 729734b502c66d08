export interface MasterLocator {
  /** The base URLs of the masters to try, best first. Rejects with a MesosError when none is known. */
  candidates(): Promise<readonly string[]>;
  /** The IP address that a master registered with this host name. It is used if the name does not resolve. */
  ipOf?(hostname: string): string | undefined;
  /** Calls back when another master leads. Returns a function that stops that. */
  onChange(listener: () => void): () => void;
  close(): Promise<void>;
}
