title: Strands Agents
package: strands-agents
