# An API in which every body and every answer is a named list, even of one row.
openapi: 3.0.3
info: {title: Ledger, version: "1"}
paths:
  /Payees:
    parameters: [{name: ledger-id, in: header, required: true, schema: {type: string}}]
    get:
      operationId: getPayees
      parameters:
        - {name: IDs, in: query, explode: false, schema: {type: array, items: {type: string, format: uuid}}}
        - {name: Active, in: query, schema: {type: boolean}}
        - {name: page, in: query, schema: {type: integer}}
        - {name: pageSize, in: query, schema: {type: integer}}
      responses:
        "200":
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Payees"}
              example:
                Payees:
                  - PayeeID: 0b6f0c1e-0000-4000-8000-000000000001
                    PayeeNumber: P1
                    Name: Acme
                    Active: "true"
                    Terms: {Days: 30, Basis: invoice}
                    Revision: 4
    put:
      operationId: createPayees
      requestBody: {$ref: "#/components/requestBodies/Payees"}
      responses: {"200": {$ref: "#/components/responses/Payees"}}
    post:
      operationId: updateOrCreatePayees
      requestBody: {$ref: "#/components/requestBodies/Payees"}
      responses: {"200": {$ref: "#/components/responses/Payees"}}
  /Payees/{PayeeNumber}:
    parameters: [{name: ledger-id, in: header, required: true, schema: {type: string}}]
    get:
      operationId: getPayeeByNumber
      responses: {"200": {$ref: "#/components/responses/Payees"}}
  /Payees/{PayeeID}:
    parameters:
      - {name: ledger-id, in: header, required: true, schema: {type: string}}
      - {name: PayeeID, in: path, required: true, schema: {type: string, format: uuid}}
    get:
      operationId: getPayee
      responses: {"200": {$ref: "#/components/responses/Payees"}}
    post:
      operationId: updatePayee
      requestBody: {$ref: "#/components/requestBodies/Payees"}
      responses: {"200": {$ref: "#/components/responses/Payees"}}
    delete:
      operationId: deletePayee
      responses:
        "200":
          content:
            application/json:
              schema: {required: [id, deleted], properties: {id: {type: string}, deleted: {type: boolean}}}
  /Payees/{PayeeID}/Remarks:
    parameters:
      - {name: PayeeID, in: path, required: true, schema: {type: string, format: uuid}}
    get:
      operationId: getRemarks
      responses:
        "200":
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Remarks"}
              example: {Remarks: [{Text: Pays late., Mood: low}]}
components:
  requestBodies:
    Payees: {content: {application/json: {schema: {$ref: "#/components/schemas/Payees"}}}}
  responses:
    Payees: {content: {application/json: {schema: {$ref: "#/components/schemas/Payees"}}}}
  schemas:
    Payees:
      properties:
        pagination: {properties: {page: {type: integer}, pageCount: {type: integer}, itemCount: {type: integer}}}
        Payees: {type: array, items: {$ref: "#/components/schemas/Payee"}}
    Payee:
      properties:
        PayeeID: {type: string, format: uuid}
        PayeeNumber: {type: string}
        Name: {type: string, maxLength: 20}
        Active: {type: boolean, default: true}
        Terms: {properties: {Days: {type: integer, minimum: 0}, Basis: {type: string}}}
        Revision: {type: integer, readOnly: true}
    Remarks:
      properties:
        Remarks: {type: array, items: {additionalProperties: false, properties: {Text: {type: string}}}}
