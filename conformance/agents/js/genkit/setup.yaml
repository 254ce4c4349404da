title: Genkit
package: genkit
