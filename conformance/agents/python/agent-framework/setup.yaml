title: Microsoft Agent Framework
package: agent-framework-core
