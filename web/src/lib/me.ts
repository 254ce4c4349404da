import { createContext } from "preact";
import { useContext } from "preact/hooks";
import { type Me, type Role, roles } from "./types";

export const MeContext = createContext<Me>({ role: "", name: "", token_required: true });

export const useMe = (): Me => useContext(MeContext);

/** Whether to offer what `role` may do. The server decides for itself. */
export function useCan(role: Role): boolean {
  const own = useMe().role;
  return own !== "" && roles.indexOf(own) >= roles.indexOf(role);
}
